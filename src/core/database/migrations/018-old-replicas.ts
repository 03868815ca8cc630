// Replicas of 0.1 go on running during a rolling deploy, and know nothing of access lists, personal
// servers or approvers. They read "servers", so that name now belongs to a view of the servers that
// they would treat correctly, and triggers refuse the writes that they would get wrong.

/** The fields that 0.1 lacks, with their defaults. */
const NEW_DEFAULTS = {
  access: null,
  userHeaders: [],
  forwardMeta: [],
  approvers: 'Operator',
  capturePayloads: false,
  oauthIssuer: null,
  oauthAuthorizationEndpoint: null,
  oauthTokenEndpoint: null,
  oauthResource: null,
};
const DEFAULTS = `'${JSON.stringify(NEW_DEFAULTS)}'::jsonb`;
// 0.1 shares a server's session as it always did, so "sessionScope" hides no server from it.
const NEW_FIELDS = `'{sessionScope,${Object.keys(NEW_DEFAULTS).join()}}'::text[]`;

// 0.1 answers this class of error with 503 and Retry-After, so a client tries another replica.
const REFUSE = `RAISE operator_intervention USING MESSAGE = 'This needs a replica with a newer nestjs-mcp-catalog.'`;

export const oldReplicas = `
ALTER TABLE mcp.servers RENAME TO server_definitions;

-- 0.1 binds rules and approvals to a hash of every field that it is given, so it gets only its own.
-- The two merges agree only if each new field is absent or has its default.
CREATE VIEW mcp.servers AS
SELECT id, tenant_id, name, definition - ${NEW_FIELDS} AS definition,
  connection_id, pinned_list_hash, version, created_at, updated_at
FROM mcp.server_definitions stored
WHERE user_id = '' AND connector IS NULL
  AND definition || ${DEFAULTS} = ${DEFAULTS} || definition
  AND NOT EXISTS (SELECT FROM mcp.entered_keys WHERE server_id = stored.id);

-- 0.1 removes a tenant by emptying each table with a "tenant_id", in the order of their names. It cannot
-- empty this one, so it stops before it forgets the keys and sign-ins that a newer replica must remove elsewhere.
CREATE VIEW mcp.a_newer_replica_removes_tenants AS SELECT ''::text AS tenant_id WHERE false;

-- 0.1 cannot see that a name clashes with that of a server outside the view.
CREATE FUNCTION mcp.add_old_server() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  PERFORM FROM mcp.server_definitions WHERE tenant_id = NEW.tenant_id AND user_id = ''
    AND (starts_with(name || '_', NEW.name || '_') OR starts_with(NEW.name, name || '_'));
  IF FOUND THEN ${REFUSE}; END IF;
  INSERT INTO mcp.server_definitions (id, tenant_id, name, definition, connection_id, pinned_list_hash, version, created_at, updated_at)
  SELECT NEW.*;
  RETURN NEW;
END $$;
CREATE TRIGGER old_server INSTEAD OF INSERT ON mcp.servers FOR EACH ROW EXECUTE FUNCTION mcp.add_old_server();

CREATE FUNCTION mcp.change_old_server() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  UPDATE mcp.server_definitions SET definition = definition || NEW.definition, connection_id = NEW.connection_id,
    pinned_list_hash = NEW.pinned_list_hash, version = NEW.version, updated_at = NEW.updated_at
  WHERE id = OLD.id;
  RETURN NEW;
END $$;
CREATE TRIGGER old_change INSTEAD OF UPDATE ON mcp.servers FOR EACH ROW EXECUTE FUNCTION mcp.change_old_server();

-- Only 0.1 leaves out "call_hash". It would let any operator decide, whoever an ask rule names.
CREATE FUNCTION mcp.check_old_request() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  PERFORM FROM mcp.approval_rules WHERE tenant_id = NEW.tenant_id AND approvers NOT IN ('null', '"Operator"')
    AND (lower(tool) = lower(NEW.tool) OR lower(server) = lower(NEW.server))
    AND (user_id IS NULL OR user_id = NEW.user_id) AND (expires_at IS NULL OR expires_at > now());
  IF FOUND THEN ${REFUSE}; END IF;
  RETURN NEW;
END $$;
CREATE TRIGGER old_request BEFORE INSERT ON mcp.approvals FOR EACH ROW
  WHEN (NEW.call_hash IS NULL AND current_setting('mcp.restoring', true) IS DISTINCT FROM 'on')
  EXECUTE FUNCTION mcp.check_old_request();

-- Only 0.1 leaves out "decider". It checks no more than that the person is an operator.
CREATE FUNCTION mcp.check_old_decision() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  IF OLD.approvers <> '["Operator"]' OR OLD.is_personal
    OR (OLD.server IS NOT NULL AND NOT EXISTS (SELECT FROM mcp.servers WHERE tenant_id = OLD.tenant_id AND name = OLD.server))
  THEN ${REFUSE}; END IF;
  RETURN NEW;
END $$;
CREATE TRIGGER old_decision BEFORE UPDATE OF status ON mcp.approvals FOR EACH ROW
  WHEN (OLD.status = 'pending' AND NEW.status IN ('approved', 'rejected') AND NEW.decider IS NULL)
  EXECUTE FUNCTION mcp.check_old_decision();
`;
