import type { Generated } from 'kysely';
import type { Audience, TurnKind, TurnStatus } from '../../domain/conversations/turn.ts';
import type { PolicyDecision } from '../../domain/policy/policy.ts';
import type { ToolCallStatus } from '../../domain/tool-calls/tool-call.ts';
import type { ToolEffect } from '../../domain/tools/tool.ts';
import { defaultZero, type MigrationDb, notNull, primaryKey, type SqlBoolean } from './columns.ts';

export interface TurnTables {
  /** One row per run of any kind. */
  turns: {
    id: string;
    kind: TurnKind;
    personId: string;
    channel: string;
    audience: Audience;
    /** The conversation whose transcript the model reads. Null for a direct call. */
    conversationId: string | null;
    /** The conversation that receives the reply, if any. */
    replyTo: string | null;
    /** The MCP session that made a direct call. */
    session: string | null;
    /** Allowlist of tool names. Null if unrestricted. */
    allowedTools: string | null;
    /** The parent mission. */
    parentId: string | null;
    status: TurnStatus;
    /** The reason for ending, unless the turn ended with the model's reply. */
    reason: string | null;
    /** The round at which a workflow resumes the turn. */
    round: number;
    createdAt: number;
    finishedAt: number | null;
  };
  /** Tool calls. Serves as the approval record, the write ledger and the audit log. */
  calls: {
    id: string;
    turnId: string;
    /** The model step that proposed the call. `position` is the call's index in that step. */
    messageId: number | null;
    position: number;
    tool: string;
    /** The arguments as proposed. */
    input: string;
    /** The resolved arguments that the policy evaluated. Only these are executed. */
    args: string | null;
    /** Whether the model request contained untrusted content. */
    tainted: SqlBoolean;
    status: ToolCallStatus;
    effect: ToolEffect | null;
    verdict: PolicyDecision['verdict'] | null;
    proposal: string | null;
    approverId: string | null;
    decidedBy: string | null;
    decidedAt: number | null;
    /** The time of the next approval request or reminder. */
    remindAt: number | null;
    /** Whether the call has its own workflow that has not finalized it yet. */
    detached: Generated<SqlBoolean>;
    attempts: Generated<number>;
    /** The results of the completed steps of a write. */
    steps: Generated<string>;
    result: string | null;
    /** Whether `result` is untrusted content. */
    outside: Generated<SqlBoolean>;
    createdAt: number;
    startedAt: number | null;
    finishedAt: number | null;
  };
}

export async function createTurnTables(db: MigrationDb): Promise<void> {
  await db.schema
    .createTable('turns')
    .addColumn('id', 'text', primaryKey)
    .addColumn('kind', 'text', notNull)
    .addColumn('personId', 'text', notNull)
    .addColumn('channel', 'text', notNull)
    .addColumn('audience', 'text', notNull)
    .addColumn('conversationId', 'text')
    .addColumn('replyTo', 'text')
    .addColumn('session', 'text')
    .addColumn('allowedTools', 'text')
    .addColumn('parentId', 'text')
    .addColumn('reason', 'text')
    .addColumn('status', 'text', notNull)
    .addColumn('round', 'integer', notNull)
    .addColumn('createdAt', 'bigint', notNull)
    .addColumn('finishedAt', 'bigint')
    .execute();
  await db.schema.createIndex('turns_status').on('turns').columns(['status', 'conversationId']).execute();
  await db.schema
    .createIndex('turns_conversation')
    .on('turns')
    .columns(['conversationId', 'createdAt'])
    .execute();
  await db.schema.createIndex('turns_session').on('turns').columns(['session', 'createdAt']).execute();
  await db.schema.createIndex('turns_parent').on('turns').column('parentId').execute();
  await db.schema.createIndex('turns_time').on('turns').column('createdAt').execute();

  await db.schema
    .createTable('calls')
    .addColumn('id', 'text', primaryKey)
    .addColumn('turnId', 'text', notNull)
    .addColumn('messageId', 'bigint')
    .addColumn('position', 'integer', notNull)
    .addColumn('tool', 'text', notNull)
    .addColumn('input', 'text', notNull)
    .addColumn('args', 'text')
    .addColumn('tainted', 'integer', notNull)
    .addColumn('status', 'text', notNull)
    .addColumn('effect', 'text')
    .addColumn('verdict', 'text')
    .addColumn('proposal', 'text')
    .addColumn('approverId', 'text')
    .addColumn('decidedBy', 'text')
    .addColumn('decidedAt', 'bigint')
    .addColumn('remindAt', 'bigint')
    .addColumn('detached', 'integer', defaultZero)
    .addColumn('attempts', 'integer', defaultZero)
    .addColumn('steps', 'text', (column) => column.notNull().defaultTo('{}'))
    .addColumn('result', 'text')
    .addColumn('outside', 'integer', defaultZero)
    .addColumn('createdAt', 'bigint', notNull)
    .addColumn('startedAt', 'bigint')
    .addColumn('finishedAt', 'bigint')
    .execute();
  await db.schema.createIndex('calls_turn').on('calls').column('turnId').execute();
  await db.schema.createIndex('calls_message').on('calls').column('messageId').execute();
  await db.schema
    .createIndex('calls_status')
    .on('calls')
    .columns(['status', 'approverId', 'createdAt'])
    .execute();
  await db.schema
    .createIndex('calls_detached')
    .on('calls')
    .columns(['detached', 'status', 'remindAt', 'turnId'])
    .execute();
}
