import type { Turn } from '../../domain/conversations/turn.ts';
import { ConductorError } from '../../domain/errors.ts';
import type { Person } from '../../domain/person.ts';
import { getDenialReason } from '../../domain/policy/policy.ts';
import type { Settings } from '../../domain/settings/settings.ts';
import { listCatalogEntries } from '../../domain/tools/catalog.ts';
import type { MetaToolService } from '../../domain/tools/meta-tools.ts';
import type { Catalog, CatalogEntry } from '../../domain/tools/plugin.ts';
import { findReferencedMemoryId } from '../../store/memories.ts';
import { findToolCall } from '../../store/tool-calls.ts';
import { getTurn } from '../../store/turns.ts';
import type { AppContext } from '../app-context.ts';
import { loadPersonas } from '../catalog/personas.ts';
import { getPermissions } from './tool-call-context.ts';

/** Lists the tools that `caller` has permission to call in `turn`, in catalog order. */
export function listPermittedTools(
  catalog: Catalog,
  settings: Settings,
  turn: Turn,
  caller: Person,
): CatalogEntry[] {
  return listCatalogEntries(catalog.enabled).filter(
    ({ plugin, tool }) => !getDenialReason(getPermissions({ plugin, tool, turn, caller }, settings)),
  );
}

export function createMetaToolService(
  { db, config }: AppContext,
  getCatalog: () => Promise<Catalog>,
): MetaToolService {
  return {
    async findTools({ origin, caller }, query) {
      const { getRouter } = await import('../../domain/routing/router.ts');
      const catalog = await getCatalog();
      const permittedEntries = listPermittedTools(
        catalog,
        config.getSettings(),
        await getTurn(db, origin.turnId),
        caller,
      );
      return getRouter(catalog.enabled, (await loadPersonas(config.homeDirectory)).all).search(
        query,
        permittedEntries,
      );
    },

    async getCallResult({ origin, caller }, callId) {
      const turn = await getTurn(db, origin.turnId);
      const call = await findToolCall(db, callId);
      const callTurn = call && (await getTurn(db, call.turnId));
      const isOwnCall =
        callTurn?.personId === caller.id &&
        callTurn.conversationId !== null &&
        callTurn.conversationId === turn.conversationId;
      const entry = call && isOwnCall && (await getCatalog()).find(call.tool);
      if (
        !entry ||
        call.result === null ||
        getDenialReason(getPermissions({ ...entry, turn, caller }, config.getSettings()))
      )
        throw new ConductorError('not-found', 'You have no result with that call id in this conversation.');
      // A copy would bypass the original's protections: memory deletion and exclusion from traces.
      if (entry.tool.sensitive || (await findReferencedMemoryId(db, callId)) !== undefined)
        throw new ConductorError('denied', 'That result cannot be paged.', {
          hint: `Ask ${call.tool} for less.`,
        });
      return { text: call.result, untrusted: call.untrusted };
    },
  };
}
