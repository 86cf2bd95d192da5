openapi: 3.1.0
info:
  title: patchbay daemon
  version: "1"
  description: |
    The management API and the agent API of `patchbay daemon`. The socket needs no token.
    A route marked `x-local` is refused with 403 unless the caller is on the daemon's machine.
servers:
  - url: http://127.0.0.1:7433
security:
  - daemonToken: []

paths:
  /health:
    get:
      summary: The version. With the token, also the daemon's own org.
      security: [{}, {daemonToken: []}]
      responses:
        "200": {description: Running, content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}}
        default: {$ref: "#/components/responses/Error"}

  /mcp:
    parameters: [{$ref: "#/components/parameters/org"}]
    get:
      summary: List the connectors.
      responses:
        "200": {description: By id, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Connector"}}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      summary: Add a connector, or replace one.
      x-local: true
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewConnector"}}}}
      responses:
        "200": {description: Written, content: {application/json: {schema: {$ref: "#/components/schemas/Connector"}}}}
        default: {$ref: "#/components/responses/Error"}
  /mcp/{id}:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/org"}]
    delete:
      summary: Take a connector off every role, and delete it.
      x-local: true
      responses:
        "200": {description: Gone, content: {application/json: {schema: {$ref: "#/components/schemas/Removed"}}}}
        default: {$ref: "#/components/responses/Error"}
  /mcp/{id}/test:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/org"}]
    post:
      summary: Start a connector, list its allowed tools, and stop it.
      description: Over TCP, only in the daemon's own org or a listed project's.
      responses:
        "200": {description: Also when it did not start, content: {application/json: {schema: {$ref: "#/components/schemas/Test"}}}}
        default: {$ref: "#/components/responses/Error"}

  /roles:
    parameters: [{$ref: "#/components/parameters/org"}]
    get:
      summary: List the roles.
      responses:
        "200": {description: By id, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Role"}}}}}
        default: {$ref: "#/components/responses/Error"}
  /roles/{id}:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/org"}]
    put:
      summary: Replace the lists given.
      x-local: true
      requestBody:
        content:
          application/json:
            schema: {type: object, properties: {mcp: {$ref: "#/components/schemas/Names"}, skills: {$ref: "#/components/schemas/Names"}}}
      responses:
        "200": {description: Written, content: {application/json: {schema: {$ref: "#/components/schemas/Role"}}}}
        default: {$ref: "#/components/responses/Error"}

  /skills:
    parameters: [{$ref: "#/components/parameters/org"}]
    get:
      summary: List the skills.
      responses:
        "200": {description: By id, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Skill"}}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      summary: Add skills from a repository, a folder, a text or the built-in ones.
      x-local: true
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewSkills"}}}}
      responses:
        "200": {description: Also when all were skipped, content: {application/json: {schema: {$ref: "#/components/schemas/AddedSkills"}}}}
        default: {$ref: "#/components/responses/Error"}
  /skills/discover:
    get:
      summary: List a repository's skills without adding any.
      parameters:
        - {name: repo, in: query, required: true, schema: {type: string}, description: "owner/repo or an https URL; for local callers also a path"}
        - {name: path, in: query, schema: {type: string}}
      responses:
        "200": {description: Found, content: {application/json: {schema: {$ref: "#/components/schemas/FoundSkills"}}}}
        default: {$ref: "#/components/responses/Error"}
  /skills/{id}:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/org"}]
    get:
      summary: One skill, with its content.
      responses:
        "200": {description: Found, content: {application/json: {schema: {$ref: "#/components/schemas/Skill", required: [content]}}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: Delete a skill. While roles list it, that is 409 in_use.
      x-local: true
      parameters: [{name: detach, in: query, schema: {enum: ["1", "true"]}, description: Take it off its roles first.}]
      responses:
        "200": {description: Gone, content: {application/json: {schema: {$ref: "#/components/schemas/Removed"}}}}
        default: {$ref: "#/components/responses/Error"}

  /registry/connectors:
    get:
      summary: The built-in connectors.
      responses:
        "200": {description: In order, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/RegistryEntry"}}}}}
        default: {$ref: "#/components/responses/Error"}
  /registry/skills:
    get:
      summary: The repositories of skills on offer.
      responses:
        "200": {description: In order, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/SkillRepository"}}}}}
        default: {$ref: "#/components/responses/Error"}

  /plugins:
    get:
      summary: Check the plugins.
      responses:
        "200": {description: Checked, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Plugin"}}}}}
        default: {$ref: "#/components/responses/Error"}
  /plugins/typesafe/actions/{action}:
    post:
      summary: Change Jev's part in models.yaml of the daemon's own org.
      x-local: true
      parameters: [{name: action, in: path, required: true, schema: {enum: [use_jev, routing_on, routing_off]}}]
      responses:
        "200": {description: Written, content: {application/json: {schema: {$ref: "#/components/schemas/OrgModels"}}}}
        default: {$ref: "#/components/responses/Error"}
  /integrations/higgsfield:
    get:
      summary: Higgsfield's account, key and mode.
      responses:
        "200": {description: Checked, content: {application/json: {schema: {$ref: "#/components/schemas/Higgsfield"}}}}
        default: {$ref: "#/components/responses/Error"}
    put:
      summary: Choose the mode.
      x-local: true
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, required: [mode], properties: {mode: {enum: [auto, account, api]}}}}}
      responses:
        "200": {description: Written, content: {application/json: {schema: {$ref: "#/components/schemas/Higgsfield"}}}}
        default: {$ref: "#/components/responses/Error"}
  /integrations/higgsfield/login:
    post:
      summary: Start the login of Higgsfield's command line.
      x-local: true
      responses:
        "200": {description: Started, content: {application/json: {schema: {$ref: "#/components/schemas/Login"}}}}
        default: {$ref: "#/components/responses/Error"}

  /keys:
    get:
      summary: List the keys, masked.
      responses:
        "200": {description: Set or not, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Key"}}}}}
        default: {$ref: "#/components/responses/Error"}
  /keys/{name}:
    parameters: [{name: name, in: path, required: true, schema: {type: string, pattern: "^[A-Z][A-Z0-9_]*$"}}]
    put:
      summary: Save a key.
      x-local: true
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, required: [value], properties: {value: {type: string}}}}}
      responses:
        "200": {description: Saved, content: {application/json: {schema: {$ref: "#/components/schemas/KeySaved"}}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: Remove a key from the vault.
      x-local: true
      responses:
        "200": {description: Also when it was not there, content: {application/json: {schema: {$ref: "#/components/schemas/KeyRemoved"}}}}
        default: {$ref: "#/components/responses/Error"}

  /api/agents/guide:
    get:
      summary: How an agent works with the workspace.
      security: []
      responses:
        "200": {description: Public, content: {application/json: {schema: {$ref: "#/components/schemas/Guide"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/agents/catalog:
    get:
      summary: The operations of the key, and the reason for each that it lacks.
      security: [{agentKey: []}]
      responses:
        "200": {description: As they are now, content: {application/json: {schema: {$ref: "#/components/schemas/Catalog"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/agents/execute:
    post:
      summary: Run an operation.
      security: [{agentKey: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [operationId], properties: {operationId: {type: string}, input: {type: object}}}
      responses:
        "200": {description: Also when the tool flags a failure, content: {application/json: {schema: {$ref: "#/components/schemas/Executed"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/agents/mcp:
    post:
      summary: The same operations as MCP tools, over Streamable HTTP.
      security: [{agentKey: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [jsonrpc]}}}}
      responses:
        "200": {description: A JSON-RPC answer, content: {application/json: {schema: {type: object, required: [jsonrpc]}}, text/event-stream: {}}}
        "202": {description: A notification was taken}
        "401": {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    daemonToken: {type: http, scheme: bearer, description: The value of the key PATCHBAY_DAEMON_TOKEN.}
    agentKey: {type: http, scheme: bearer, description: A key from `patchbay connections create`.}
  parameters:
    org: {name: org, in: query, required: true, schema: {type: string}, description: The absolute path of an org's folder.}
    id: {name: id, in: path, required: true, schema: {type: string}}
  responses:
    Error: {description: A failure, content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}}

  schemas:
    Names: {type: array, items: {type: string}}
    Values: {type: object, additionalProperties: {type: string}}
    Error:
      type: object
      additionalProperties: false
      required: [error]
      properties:
        error: {$ref: "#/components/schemas/Failure"}
        fix: {type: string}
        roles: {$ref: "#/components/schemas/Names"}
    Failure:
      type: object
      additionalProperties: false
      required: [code, message]
      properties:
        code: {enum: [bad_request, bad_json, secret_in_header, unauthorized, forbidden, untrusted, not_found, exists, not_mcp, catalog_file_collision, in_use, no_cli, no_key, conflict, too_large, internal, clone_failed, start_failed, unreachable, bearer_failed, missing_key, needs_sign_in, shutting_down, vault_unavailable, needs_passphrase, timed_out]}
        message: {type: string}
    Health:
      type: object
      additionalProperties: false
      required: [version]
      properties:
        version: {type: string}
        org: {type: string}
        pid: {type: integer}
    Removed:
      type: object
      additionalProperties: false
      required: [removed]
      properties:
        removed: {type: boolean}
    Server:
      type: object
      additionalProperties: false
      required: [transport]
      properties:
        transport: {enum: [stdio, http]}
        command: {type: string}
        args: {$ref: "#/components/schemas/Names"}
        url: {type: string}
        env: {$ref: "#/components/schemas/Values"}
        env_keys: {$ref: "#/components/schemas/Names"}
        headers: {$ref: "#/components/schemas/Values"}
        bearer_command: {$ref: "#/components/schemas/Names"}
        tools: {$ref: "#/components/schemas/Names"}
        timeout_ms: {type: integer}
        keys_in_args: {type: boolean}
    NewConnector:
      type: object
      additionalProperties: false
      required: [id, description, server]
      properties:
        id: {type: string}
        description: {type: string}
        tags: {$ref: "#/components/schemas/Names"}
        server: {$ref: "#/components/schemas/Server"}
        roles: {$ref: "#/components/schemas/Names"}
        replace: {type: boolean}
    Connector:
      type: object
      additionalProperties: false
      required: [id, description, transport, target, server, roles, keys]
      properties:
        id: {type: string}
        description: {type: string}
        transport: {enum: [stdio, http]}
        target: {type: string}
        tools: {$ref: "#/components/schemas/Names"}
        server: {$ref: "#/components/schemas/Server"}
        roles: {$ref: "#/components/schemas/Names"}
        keys: {type: array, items: {$ref: "#/components/schemas/KeyPresence"}}
        signIn: {type: string}
    KeyPresence:
      type: object
      additionalProperties: false
      required: [name, present]
      properties:
        name: {type: string}
        present: {type: boolean}
    Test:
      type: object
      additionalProperties: false
      required: [ok]
      properties:
        ok: {type: boolean}
        tools: {type: array, items: {$ref: "#/components/schemas/TestedTool"}}
        error: {type: string}
        code: {type: string}
        stderr: {type: string}
        fix: {type: string}
        warnings: {$ref: "#/components/schemas/Names"}
    TestedTool:
      type: object
      additionalProperties: false
      required: [name, description, read, allowed]
      properties:
        name: {type: string}
        description: {type: string}
        read: {type: boolean}
        allowed: {type: boolean}
    Role:
      type: object
      additionalProperties: false
      required: [id, name, tools, mcp, skills]
      properties:
        id: {type: string}
        name: {type: string}
        description: {type: string}
        model: {type: string}
        tools: {$ref: "#/components/schemas/Names"}
        mcp: {$ref: "#/components/schemas/Names"}
        skills: {$ref: "#/components/schemas/Names"}
    Skill:
      type: object
      additionalProperties: false
      required: [id, name, description, path, roles]
      properties:
        id: {type: string}
        name: {type: string}
        description: {type: string}
        path: {type: string}
        roles: {$ref: "#/components/schemas/Names"}
        content: {type: string}
        omitted: {$ref: "#/components/schemas/Names"}
        warning: {type: string}
    NewSkills:
      type: object
      additionalProperties: false
      required: [source]
      properties:
        source: {enum: [repo, folder, inline, builtin]}
        repo: {type: string}
        path: {type: string}
        ids: {$ref: "#/components/schemas/Names"}
        id: {type: string}
        content: {type: string}
        replace: {type: boolean}
    AddedSkills:
      type: object
      additionalProperties: false
      required: [added, skipped]
      properties:
        added: {type: array, items: {$ref: "#/components/schemas/Skill"}}
        skipped: {type: array, items: {$ref: "#/components/schemas/SkippedSkill"}}
    SkippedSkill:
      type: object
      additionalProperties: false
      required: [id, reason]
      properties:
        id: {type: string}
        reason: {enum: [exists, invalid_id, symlink, too_large, copy_failed, not_found]}
    FoundSkills:
      type: object
      additionalProperties: false
      required: [repo, skills]
      properties:
        repo: {type: string}
        skills: {type: array, items: {$ref: "#/components/schemas/FoundSkill"}}
    FoundSkill:
      type: object
      additionalProperties: false
      required: [id, name, description, path]
      properties:
        id: {type: string}
        name: {type: string}
        description: {type: string}
        path: {type: string}
        warning: {type: string}
    RegistryEntry:
      type: object
      additionalProperties: false
      required: [id, name, vendor, verified, category, description, keys, server]
      properties:
        id: {type: string}
        name: {type: string}
        vendor: {type: string}
        verified: {type: boolean}
        category: {type: string}
        description: {type: string}
        keys: {type: array, items: {$ref: "#/components/schemas/RegistryKey"}}
        server: {$ref: "#/components/schemas/Server"}
        skills: {$ref: "#/components/schemas/Names"}
        note: {type: string}
        fields: {type: array, items: {type: object}}
        oauth: {type: boolean}
        site: {type: string}
    RegistryKey:
      type: object
      additionalProperties: false
      required: [name, description]
      properties:
        name: {type: string}
        description: {type: string}
        signupUrl: {type: string}
        optional: {type: boolean}
    SkillRepository:
      type: object
      additionalProperties: false
      required: [repo, name, vendor, description]
      properties:
        repo: {type: string}
        name: {type: string}
        vendor: {type: string}
        description: {type: string}
        path: {type: string}
    Plugin:
      type: object
      additionalProperties: false
      required: [id, name, description, status, checks, keys, actions, brings]
      properties:
        id: {type: string}
        name: {type: string}
        description: {type: string}
        status: {enum: [ready, partial, 'off']}
        checks: {type: array, items: {$ref: "#/components/schemas/PluginCheck"}}
        keys: {type: array, items: {$ref: "#/components/schemas/KeyPresence"}}
        actions: {type: array, items: {$ref: "#/components/schemas/PluginAction"}}
        brings: {$ref: "#/components/schemas/Brings"}
        modes: {type: array, items: {$ref: "#/components/schemas/PluginMode"}}
        mode: {$ref: "#/components/schemas/ModeChoice"}
    PluginMode:
      type: object
      additionalProperties: false
      required: [id, name, description, active, status, checks, keys, actions, brings]
      properties:
        id: {type: string}
        name: {type: string}
        description: {type: string}
        active: {type: boolean}
        status: {enum: [ready, partial, 'off']}
        checks: {type: array, items: {$ref: "#/components/schemas/PluginCheck"}}
        keys: {type: array, items: {$ref: "#/components/schemas/KeyPresence"}}
        actions: {type: array, items: {$ref: "#/components/schemas/PluginAction"}}
        brings: {$ref: "#/components/schemas/Brings"}
    PluginCheck:
      type: object
      additionalProperties: false
      required: [label, ok]
      properties:
        label: {type: string}
        ok: {type: boolean}
        detail: {type: string}
    PluginAction:
      type: object
      additionalProperties: false
      required: [id, label]
      properties:
        id: {type: string}
        label: {type: string}
        href: {type: string}
        command: {type: string}
    Brings:
      type: object
      additionalProperties: false
      required: [connectors, skills]
      properties:
        connectors: {$ref: "#/components/schemas/Names"}
        skills: {$ref: "#/components/schemas/Names"}
        tools: {$ref: "#/components/schemas/Names"}
        builtin: {$ref: "#/components/schemas/Names"}
    ModeChoice:
      type: object
      additionalProperties: false
      required: [configured, effective]
      properties:
        configured: {enum: [auto, account, api]}
        effective: {enum: [account, api, none]}
    OrgModels:
      type: object
      additionalProperties: false
      required: [root, organization, tiers]
      properties:
        root: {type: string}
        organization: {type: string}
        tiers: {$ref: "#/components/schemas/Values"}
        routing: {$ref: "#/components/schemas/Routing"}
        judge: {type: string}
        adapter: {type: string}
        per_run_usd: {type: number}
    Routing:
      type: object
      additionalProperties: false
      properties:
        jev: {type: boolean}
        cheap_min_confidence: {type: number}
    Higgsfield:
      type: object
      additionalProperties: false
      required: [cli, loggedIn, mcp, signupUrl, installCommand, site, api, mode, effective]
      properties:
        cli: {$ref: "#/components/schemas/HiggsfieldCLI"}
        loggedIn: {type: boolean}
        account: {$ref: "#/components/schemas/HiggsfieldAccount"}
        mcp: {enum: [ok, unauthorized, unreachable]}
        signupUrl: {type: string}
        installCommand: {type: string}
        site: {type: string}
        api: {$ref: "#/components/schemas/HiggsfieldAPI"}
        mode: {enum: [auto, account, api]}
        effective: {enum: [account, api, none]}
    HiggsfieldCLI:
      type: object
      additionalProperties: false
      required: [installed]
      properties:
        installed: {type: boolean}
        version: {type: string}
    HiggsfieldAccount:
      type: object
      additionalProperties: false
      required: [email, plan, credits]
      properties:
        email: {type: string}
        plan: {type: string}
        credits: {type: number}
    HiggsfieldAPI:
      type: object
      additionalProperties: false
      required: [keySet]
      properties:
        keySet: {type: boolean}
        valid: {type: boolean}
        status: {type: integer}
        checkedAt: {type: string}
    Login:
      type: object
      additionalProperties: false
      required: [started]
      properties:
        started: {type: boolean}
        url: {type: string}
        output: {type: string}
    Key:
      type: object
      additionalProperties: false
      required: [name, description, set]
      properties:
        name: {type: string}
        description: {type: string}
        set: {type: boolean}
        source: {enum: [vault, env]}
        masked: {type: string}
        locked: {type: boolean}
    KeySaved:
      type: object
      additionalProperties: false
      required: [name, set]
      properties:
        name: {type: string}
        set: {type: boolean}
    KeyRemoved:
      type: object
      additionalProperties: false
      required: [name, removed]
      properties:
        name: {type: string}
        removed: {type: boolean}
    Guide:
      type: object
      additionalProperties: false
      required: [version, guide]
      properties:
        version: {type: string}
        guide: {type: string}
    Catalog:
      type: object
      additionalProperties: false
      required: [version, operations, excluded]
      properties:
        version: {type: string}
        operations: {type: array, items: {$ref: "#/components/schemas/Operation"}}
        excluded: {type: array, items: {$ref: "#/components/schemas/Exclusion"}}
    Operation:
      type: object
      additionalProperties: false
      required: [id, name, description, type, inputSchema, availableBeforeApproval]
      properties:
        id: {type: string}
        name: {type: string}
        description: {type: string}
        type: {enum: [query, mutation]}
        inputSchema: {type: object}
        annotations: {type: object}
        availableBeforeApproval: {type: boolean}
    Exclusion:
      type: object
      additionalProperties: false
      required: [id, reason]
      properties:
        id: {type: string}
        reason: {type: string}
    Executed:
      type: object
      additionalProperties: false
      required: [result]
      properties:
        result: {type: object}
