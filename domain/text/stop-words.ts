/** Words that do not indicate a topic, after case and accent folding. */
export const STOP_WORDS = new Set(
  `a about again all also am an and any anything are as at be been but by can could d did do does for from get give
  had has have he hello her hey hi him his how i if in into is it its just know let ll m me mine my of ok on or our
  please re remember s she should so some t tell thank thanks that the their them then there these they this to up us
  user ve was we were what whats when where which who why will with would yes you your
  al como con cual cuando de del donde el en es esta la las lo los mi mis para por que se su un una y yo
  au c ce comment dans des du est et il j je l le les ma mes mon ou pour quand quel quelle qui sur une
  bin das dem den der die ein eine fur ich im ist mein meine meinen meiner mit und von wann wer wie wo zu
  com da e em eu meu minha na o onde os qual quando um uma
  в где и из как какая какои когда меня мне мое мои моя на о по с у что это я
  です ます すか でし した ので ては には では って てい いま いる して この その どこ いつ なに なん まし てく くだ ださ さい
  的 了 是 我 你 他 她 们 吗 呢 吧 在 有 和 这 那 什 么 哪 请 个 私 僕 何`.split(/\s+/),
);
