/** The owner's person id. Anyone who can run the CLI against the home directory acts as the owner. */
export const OWNER_ID = 'owner';

export interface Person {
  readonly id: string;
  readonly name: string;
  readonly role: 'owner' | 'member';
  /** Names of the owner's plugins that a member may use. */
  readonly grants: readonly string[];
  /** An IANA time zone name. */
  readonly timezone: string;
}

/** A person's account on a chat platform. */
export interface ChannelIdentity {
  readonly channel: string;
  readonly externalId: string;
}

/** An unknown sender who waits for the owner to accept `code`. */
export interface Pairing extends ChannelIdentity {
  readonly code: string;
  readonly name: string;
  readonly expiresAt: number;
}

export function isSameIdentity(left: ChannelIdentity, right: ChannelIdentity): boolean {
  return left.channel === right.channel && left.externalId === right.externalId;
}
