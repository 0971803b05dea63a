import type { OAuthTokenProvider } from '../../../domain/tools/oauth.ts';
import type { Plugin } from '../../../domain/tools/plugin.ts';
import { googleSettings } from '../api.ts';
import { createCalendarClient, listCalendars } from './calendars.ts';
import { createEventCreationTool } from './create-tool.ts';
import { createCalendarEditTools } from './edit-tools.ts';
import { createCalendarReadTools, observeEvents } from './read-tools.ts';

export function createGcalPlugin(tokenProvider: OAuthTokenProvider): Plugin {
  return {
    name: 'gcal',
    description: 'Google Calendar events, invitations and free time',
    hints:
      `calendar, meeting, event, appointment, agenda, schedule, reschedule, invite, book, block off, am I free,
      busy, availability, free slot, my day, my week, what's on, plans, standup, one-on-one, lunch with, call with,
      postpone, double-booked, calendario, reunión, cita, calendrier, réunion, rendez-vous, Kalender, Termin,
      Besprechung, calendário, reunião, compromisso, календарь, встреча, расписание, 日历, 日程, 会议, カレンダー, 予定, 会議`.split(
        /,\s+/,
      ),
    access: 'granted',
    enabledByDefault: tokenProvider.hasEnvCredentials('google'),
    settings: googleSettings,
    tools: [
      ...createCalendarReadTools(tokenProvider),
      createEventCreationTool(tokenProvider),
      ...createCalendarEditTools(tokenProvider),
    ],
    async checkCredentials(context) {
      const calendars = await listCalendars(await createCalendarClient(tokenProvider, context));
      return `Signed in as ${calendars.find(({ primary }) => primary)?.id}.`;
    },
    observe: (context) => observeEvents(tokenProvider, context),
  };
}
