openapi: 3.1.0
info:
  title: Riffle
  version: "1"
  description: SQL materialized views over Kafka topics. Values look as PostgreSQL's `to_json` writes them. A parameter or a property of a request that a route does not know is refused.
servers: [{url: ".."}]
security: [{}, {token: []}]
tags:
  - {name: SQL}
  - {name: Views}
  - {name: Tables}
  - {name: Sinks}
  - {name: Definitions}
  - {name: Operations}
  - {name: Registry, description: "The part of Confluent's API that serializers use, unless `--schema-registry-url` is given."}

paths:
  /v1/sql:
    post:
      tags: [SQL]
      summary: Run statements
      description: They run in turn, each on its own; the first that fails ends the request. A SELECT sees all that was in the input topics when it was asked.
      parameters:
        - {name: Idempotency-Key, in: header, schema: {type: string}, description: "An instance refuses a key that it has had within 15 minutes."}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [sql]
              additionalProperties: false
              properties:
                sql: {type: string}
                read: {type: string, enum: [fresh, latest], default: fresh, description: "With `latest`, a SELECT reads the last complete epoch at once."}
                values: {type: string, enum: [json, text], default: json, description: "With `text`, each value but a boolean is a string."}
                parameters: {type: array, items: {}, description: "For `$1`, `$2` and so on."}
            example: {sql: "SELECT $1::int + 1 AS two", parameters: [1]}
      responses:
        "200":
          description: A result for each statement.
          content: {application/json: {schema: {type: object, properties: {results: {type: array, items: {$ref: "#/components/schemas/Result"}}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/views:
    get:
      tags: [Views]
      summary: List the materialized views
      responses:
        "200":
          description: By name.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/View"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/views/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      tags: [Views]
      summary: Get a view's state
      responses:
        "200":
          description: The view.
          content: {application/json: {schema: {$ref: "#/components/schemas/View"}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/views/{name}/rows:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      tags: [Views]
      summary: Read a view's rows
      parameters:
        - {$ref: "#/components/parameters/filters"}
        - {name: _columns, in: query, schema: {type: string}, description: Names with commas between them.}
        - {name: _order, in: query, schema: {type: string}, example: "a,b.desc"}
        - {name: _limit, in: query, schema: {type: integer, default: 10000, minimum: 1, maximum: 1000000}}
        - {name: _skip, in: query, schema: {type: integer, default: 0, minimum: 0, maximum: 1000000}, description: Pass over so many rows.}
        - {name: _values, in: query, schema: {type: string, enum: [json, text], default: json}}
        - {name: _cursor, in: query, schema: {type: string}, description: The `next` of the page before. It gives 410 once its lease has run out. Filters beside it must be those of that page.}
        - {name: _min_epoch, in: query, schema: {type: integer, format: int64}, description: Wait for this epoch.}
        - {name: _fresh, in: query, schema: {type: boolean, default: false}, description: Wait as SELECT does.}
      responses:
        "200":
          description: A page, from one complete epoch.
          content: {application/json: {schema: {$ref: "#/components/schemas/Page"}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/views/{name}/changes:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      tags: [Views]
      summary: Subscribe to a view
      parameters:
        - {$ref: "#/components/parameters/filters"}
        - {name: _columns, in: query, schema: {type: string}, description: Names with commas between them.}
        - {name: _token, in: query, schema: {type: string}, description: "A token for a part, from a page that can send no header."}
        - {name: Last-Event-ID, in: header, schema: {type: string}, description: "Go on after this id. If that is too old, an event named `snapshot` comes first."}
      responses:
        "200":
          description: Server-sent events without end, the content first. An event named `error` ends them.
          content: {text/event-stream: {schema: {$ref: "#/components/schemas/Event"}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/views/{name}/errors:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      tags: [Views]
      summary: List a view's errors
      parameters:
        - {name: filters, in: query, style: form, explode: true, schema: {type: object, additionalProperties: {type: string}}, description: "As for rows, on `code`, `detail`, `topic`, `partition`, `offset`, `timestamp`, `count` and `acknowledged`.", example: {}}
        - {name: _search, in: query, schema: {type: string}, description: "A text that the detail, the key or the value must hold."}
        - {name: _limit, in: query, schema: {type: integer, default: 1000, minimum: 1, maximum: 1000}}
        - {name: _cursor, in: query, schema: {type: string}, description: The `next` of the page before.}
      responses:
        "200":
          description: Their exact count, and a page of them, the newest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/Errors"}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/tables:
    get:
      tags: [Tables]
      summary: List the tables
      responses:
        "200":
          description: By name.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Table"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/tables/{table}/rows:
    parameters: [{$ref: "#/components/parameters/table"}]
    post:
      tags: [Tables]
      summary: Add rows to one of Riffle's own tables, all or none
      requestBody:
        description: An object on each line, in any number.
        content: {application/x-ndjson: {schema: {type: string}}}
      responses:
        "200":
          description: The rows are in.
          content: {application/json: {schema: {type: object, properties: {columns: {type: array, items: {$ref: "#/components/schemas/Column"}}, row_count: {type: integer}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/sinks:
    get:
      tags: [Sinks]
      summary: List the sinks
      responses:
        "200":
          description: By name.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Sink"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/sinks/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      tags: [Sinks]
      summary: Get a sink's state
      responses:
        "200":
          description: The sink.
          content: {application/json: {schema: {$ref: "#/components/schemas/Sink"}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/sinks/{name}/errors:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      tags: [Sinks]
      summary: List the errors of what computes a sink's rows
      parameters:
        - {name: filters, in: query, style: form, explode: true, schema: {type: object, additionalProperties: {type: string}}, description: "As for rows, on `code`, `detail`, `topic`, `partition`, `offset`, `timestamp`, `count` and `acknowledged`.", example: {}}
        - {name: _search, in: query, schema: {type: string}, description: "A text that the detail, the key or the value must hold."}
        - {name: _limit, in: query, schema: {type: integer, default: 1000, minimum: 1, maximum: 1000}}
        - {name: _cursor, in: query, schema: {type: string}, description: The `next` of the page before.}
      responses:
        "200":
          description: Their exact count, and a page of them, the newest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/Errors"}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/sinks/{name}/compact:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      tags: [Sinks]
      summary: Commit what is pending, and compact the Iceberg table
      responses:
        "200":
          description: The sink, when that is done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Sink"}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/status:
    get:
      tags: [Operations]
      summary: How every table, view, index and sink is doing
      responses:
        "200":
          description: By name. `kafka_failure` is there while Kafka is away.
          content: {application/json: {schema: {type: object, properties: {instances: {type: integer}, kafka_failure: {type: string}, relations: {type: array, items: {$ref: "#/components/schemas/Status"}}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/status/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      tags: [Operations]
      summary: How one of them is doing, by partition and by operator
      responses:
        "200":
          description: Its status, with `sql`, `columns`, `partitions` and `operators`.
          content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/topics/{name}/messages:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      tags: [Operations]
      summary: The newest messages of a topic, for the admin role
      parameters:
        - {name: partition, in: query, schema: {type: integer}}
        - {name: before, in: query, schema: {type: integer, format: int64}, description: An offset of that partition.}
        - {name: _limit, in: query, schema: {type: integer, default: 50, minimum: 1, maximum: 1000}}
      responses:
        "200":
          description: The newest first.
          content: {application/json: {schema: {type: object, properties: {messages: {type: array, items: {$ref: "#/components/schemas/Message"}}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/definitions:
    get:
      tags: [Definitions]
      summary: All definitions, as statements in an order that runs
      responses:
        "200":
          description: The text.
          content: {application/json: {schema: {type: object, properties: {sql: {type: string}}}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      tags: [Definitions]
      summary: Begin to make the definitions match a text
      description: It returns at once. All changes take effect together, when `/v1/definitions/pending` has become empty.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [sql]
              additionalProperties: false
              properties:
                sql: {type: string}
                prune: {type: boolean, description: Drops what the text does not have.}
                dry_run: {type: boolean, description: Only says what would be done.}
      responses:
        "200":
          description: What becomes of each thing.
          content: {application/json: {schema: {type: object, properties: {steps: {type: array, items: {$ref: "#/components/schemas/Step"}}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/definitions/pending:
    get:
      tags: [Definitions]
      summary: What is catching up for a text that has yet to take effect
      responses:
        "200":
          description: Nothing if no text is pending.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Building"}}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      tags: [Definitions]
      summary: Give up on that text, and keep what stands
      responses:
        "200":
          description: What is still pending, which is nothing.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Building"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /actuator/health/liveness:
    get:
      tags: [Operations]
      summary: Whether the instance needs no restart
      responses: {"200": {description: OK}}
  /actuator/health/readiness:
    get:
      tags: [Operations]
      summary: Whether the instance takes requests
      responses: {"200": {description: OK}}
  /actuator/prometheus:
    get:
      tags: [Operations]
      summary: Metrics
      responses: {"200": {description: OK}}
  /v3/api-docs:
    get:
      tags: [Operations]
      summary: This description
      responses: {"200": {description: OK}}
  /registry:
    get:
      tags: [Registry]
      summary: Whether the registry is there
      responses: {default: {$ref: "#/components/responses/Registry"}}
  /registry/schemas/types:
    get:
      tags: [Registry]
      summary: The kinds of schema that it takes
      responses: {default: {$ref: "#/components/responses/Registry"}}
  /registry/schemas/ids/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      tags: [Registry]
      summary: A schema with its references
      parameters:
        - {$ref: "#/components/parameters/ofSubject"}
        - {$ref: "#/components/parameters/format"}
        - {$ref: "#/components/parameters/referenceFormat"}
        - {$ref: "#/components/parameters/reference_format"}
        - {$ref: "#/components/parameters/findTags"}
        - {$ref: "#/components/parameters/fetchMaxId"}
      responses: {default: {$ref: "#/components/responses/Registry"}}
  /registry/schemas/ids/{id}/schema:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      tags: [Registry]
      summary: A schema's text
      parameters:
        - {$ref: "#/components/parameters/ofSubject"}
        - {$ref: "#/components/parameters/format"}
      responses: {default: {$ref: "#/components/responses/Registry"}}
  /registry/schemas/guids/{guid}:
    parameters: [{name: guid, in: path, required: true, schema: {type: string, format: uuid}}]
    get:
      tags: [Registry]
      summary: The schema that a message's header names
      parameters:
        - {$ref: "#/components/parameters/format"}
      responses: {default: {$ref: "#/components/responses/Registry"}}
  /registry/subjects:
    get:
      tags: [Registry]
      summary: List the subjects
      parameters:
        - {$ref: "#/components/parameters/subjectPrefix"}
        - {$ref: "#/components/parameters/prefix"}
        - {$ref: "#/components/parameters/deleted"}
        - {$ref: "#/components/parameters/deletedOnly"}
        - {$ref: "#/components/parameters/deleted_only"}
        - {$ref: "#/components/parameters/offset"}
        - {$ref: "#/components/parameters/limit"}
      responses: {default: {$ref: "#/components/responses/Registry"}}
  /registry/subjects/{subject}:
    parameters: [{$ref: "#/components/parameters/subject"}]
    post:
      tags: [Registry]
      summary: Find a schema under a subject
      parameters:
        - {$ref: "#/components/parameters/deleted"}
        - {$ref: "#/components/parameters/normalize"}
        - {$ref: "#/components/parameters/format"}
      requestBody: {$ref: "#/components/requestBodies/Schema"}
      responses: {default: {$ref: "#/components/responses/Registry"}}
    delete:
      tags: [Registry]
      summary: Delete a subject
      parameters:
        - {$ref: "#/components/parameters/permanent"}
      responses: {default: {$ref: "#/components/responses/Registry"}}
  /registry/subjects/{subject}/versions:
    parameters: [{$ref: "#/components/parameters/subject"}]
    get:
      tags: [Registry]
      summary: List a subject's versions
      parameters:
        - {$ref: "#/components/parameters/deleted"}
        - {$ref: "#/components/parameters/deletedOnly"}
        - {$ref: "#/components/parameters/deleted_only"}
        - {$ref: "#/components/parameters/offset"}
        - {$ref: "#/components/parameters/limit"}
      responses: {default: {$ref: "#/components/responses/Registry"}}
    post:
      tags: [Registry]
      summary: Register a schema, if it is compatible
      parameters:
        - {$ref: "#/components/parameters/normalize"}
        - {$ref: "#/components/parameters/format"}
      requestBody: {$ref: "#/components/requestBodies/Schema"}
      responses: {default: {$ref: "#/components/responses/Registry"}}
  /registry/subjects/{subject}/versions/{version}:
    parameters: [{$ref: "#/components/parameters/subject"}, {$ref: "#/components/parameters/version"}]
    get:
      tags: [Registry]
      summary: One version
      parameters:
        - {$ref: "#/components/parameters/deleted"}
        - {$ref: "#/components/parameters/format"}
        - {$ref: "#/components/parameters/referenceFormat"}
        - {$ref: "#/components/parameters/findTags"}
      responses: {default: {$ref: "#/components/responses/Registry"}}
    delete:
      tags: [Registry]
      summary: Delete a version
      parameters:
        - {$ref: "#/components/parameters/permanent"}
      responses: {default: {$ref: "#/components/responses/Registry"}}
  /registry/subjects/{subject}/versions/{version}/schema:
    parameters: [{$ref: "#/components/parameters/subject"}, {$ref: "#/components/parameters/version"}]
    get:
      tags: [Registry]
      summary: One version's text
      parameters:
        - {$ref: "#/components/parameters/deleted"}
        - {$ref: "#/components/parameters/format"}
      responses: {default: {$ref: "#/components/responses/Registry"}}
  /registry/compatibility/subjects/{subject}/versions:
    parameters: [{$ref: "#/components/parameters/subject"}]
    post:
      tags: [Registry]
      summary: Check a schema as registering would
      parameters:
        - {$ref: "#/components/parameters/normalize"}
        - {$ref: "#/components/parameters/verbose"}
      requestBody: {$ref: "#/components/requestBodies/Schema"}
      responses: {default: {$ref: "#/components/responses/Registry"}}
  /registry/compatibility/subjects/{subject}/versions/{version}:
    parameters: [{$ref: "#/components/parameters/subject"}, {$ref: "#/components/parameters/version"}]
    post:
      tags: [Registry]
      summary: Check a schema against one version
      parameters:
        - {$ref: "#/components/parameters/normalize"}
        - {$ref: "#/components/parameters/verbose"}
      requestBody: {$ref: "#/components/requestBodies/Schema"}
      responses: {default: {$ref: "#/components/responses/Registry"}}
  /registry/config:
    get:
      tags: [Registry]
      summary: The default compatibility level
      parameters:
        - {$ref: "#/components/parameters/defaultToGlobal"}
      responses: {default: {$ref: "#/components/responses/Registry"}}
    put:
      tags: [Registry]
      summary: Set the default level
      requestBody: {$ref: "#/components/requestBodies/Level"}
      responses: {default: {$ref: "#/components/responses/Registry"}}
  /registry/config/{subject}:
    parameters: [{$ref: "#/components/parameters/subject"}]
    get:
      tags: [Registry]
      summary: A subject's level
      parameters:
        - {$ref: "#/components/parameters/defaultToGlobal"}
      responses: {default: {$ref: "#/components/responses/Registry"}}
    put:
      tags: [Registry]
      summary: Set a subject's level
      requestBody: {$ref: "#/components/requestBodies/Level"}
      responses: {default: {$ref: "#/components/responses/Registry"}}
    delete:
      tags: [Registry]
      summary: Return a subject to the default level
      responses: {default: {$ref: "#/components/responses/Registry"}}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: Needed if the server has authentication.}
  parameters:
    filters: {name: filters, in: query, style: form, explode: true, schema: {type: object, additionalProperties: {type: string}}, example: {}, description: "`column=value`, or `column.gt`, `.gte`, `.lt`, `.lte`, `.in` or `.is`."}
    name: {name: name, in: path, required: true, schema: {type: string}}
    table: {name: table, in: path, required: true, schema: {type: string}}
    id: {name: id, in: path, required: true, schema: {type: integer}}
    subject: {name: subject, in: path, required: true, schema: {type: string}}
    version: {name: version, in: path, required: true, schema: {type: string}, description: A number or `latest`.}
    deleted: {name: deleted, in: query, schema: {type: boolean}, description: "Also what is deleted."}
    deletedOnly: {name: deletedOnly, in: query, schema: {type: boolean}, description: "Only what is deleted."}
    deleted_only: {name: deleted_only, in: query, schema: {type: boolean}, description: "The same as `deletedOnly`."}
    offset: {name: offset, in: query, schema: {type: integer}, description: "How many to skip."}
    limit: {name: limit, in: query, schema: {type: integer}, description: "The most to list, unless it is negative."}
    subjectPrefix: {name: subjectPrefix, in: query, schema: {type: string}, description: "Only subjects that start with this."}
    permanent: {name: permanent, in: query, schema: {type: boolean}, description: "Also what is deleted already."}
    defaultToGlobal: {name: defaultToGlobal, in: query, schema: {type: boolean}, description: "The default level, for a subject that has none."}
    format: {name: format, in: query, schema: {type: string}, description: "`serialized` gives a Protobuf schema as its descriptor in base64."}
    referenceFormat: {name: referenceFormat, in: query, schema: {type: string}, description: "Clients send it; it changes nothing."}
    reference_format: {name: reference_format, in: query, schema: {type: string}, description: "Clients send it; it changes nothing."}
    findTags: {name: findTags, in: query, schema: {type: string}, description: "Clients send it; it changes nothing."}
    fetchMaxId: {name: fetchMaxId, in: query, schema: {type: string}, description: "Clients send it; it changes nothing."}
    normalize: {name: normalize, in: query, schema: {type: string}, description: "Clients send it; it changes nothing."}
    verbose: {name: verbose, in: query, schema: {type: string}, description: "Clients send it; it changes nothing."}
    ofSubject: {name: subject, in: query, schema: {type: string}, description: "Clients send it; it changes nothing."}
    prefix: {name: subject, in: query, schema: {type: string}, description: "The same as `subjectPrefix`."}
  requestBodies:
    Schema:
      content: {application/json: {schema: {type: object, properties: {schema: {type: string}, schemaType: {type: string}, references: {type: array, items: {type: object}}}}}}
    Level:
      content: {application/json: {schema: {type: object, properties: {compatibility: {type: string}}}}}
  responses:
    Problem:
      description: 4xx if the request is at fault, and 503 with `Retry-After` if it is worth repeating.
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
    Registry:
      description: As Confluent's registry answers; a failure has `error_code` and `message`.
  schemas:
    Problem:
      type: object
      properties:
        status: {type: integer}
        code: {type: string, description: "The SQLSTATE."}
        detail: {type: string}
        position: {type: integer, description: "In the SQL text, counted in characters from 1."}
        statement: {type: object, properties: {position: {type: integer}, length: {type: integer}}, description: "The one of several that failed."}
        results: {type: array, items: {$ref: "#/components/schemas/Result"}, description: "Of the statements before it that took effect."}
    Column:
      type: object
      properties:
        name: {type: string}
        type: {type: string}
    Result:
      type: object
      properties:
        command: {type: string}
        columns: {type: array, items: {$ref: "#/components/schemas/Column"}}
        rows: {type: array, items: {type: array, items: {}}}
        row_count: {type: integer, format: int64, description: "The rows returned or changed."}
        error_count: {type: integer, format: int64, description: "The errors that stand in what it read."}
        errors: {type: array, items: {$ref: "#/components/schemas/Error"}, description: "Up to ten of them."}
    View:
      type: object
      properties:
        name: {type: string}
        sql: {type: string}
        state: {type: string, enum: [starting, catching_up, running, waiting, paused, failing]}
        failure: {type: string}
        waiting_for: {type: string, description: The transaction of its source that is not whole.}
        watermark: {type: string, format: date-time, description: The earliest of the watermarks that it follows.}
        watermark_held_by: {type: string, description: Why that is no later.}
        pool: {type: string}
        columns: {type: array, items: {$ref: "#/components/schemas/Column"}}
        key: {type: array, items: {type: string}, description: "The columns that it is arranged by."}
        epoch: {type: integer, format: int64}
        row_count: {type: integer, format: int64}
        lag_messages: {type: [integer, "null"]}
        error_count: {type: integer, format: int64}
        unacknowledged_error_count: {type: [integer, "null"]}
        state_bytes: {type: integer, format: int64}
        arrangements: {type: array, items: {$ref: "#/components/schemas/Arrangement"}}
        replacement: {$ref: "#/components/schemas/View"}
        outdated: {type: string, description: "What becomes of a view that an earlier release planned."}
    Step:
      type: object
      properties:
        action: {enum: [keep, create, alter, rebuild, drop, leave]}
        kind: {type: string}
        name: {type: string}
        why: {type: string}
    Building:
      type: object
      properties:
        name: {type: string}
        lag_messages: {type: [integer, "null"]}
        row_count: {type: [integer, "null"]}
        failure: {type: string}
    Arrangement:
      type: object
      properties:
        name: {type: string}
        operator: {type: string}
        records: {type: integer, format: int64}
        bytes: {type: integer, format: int64}
    Page:
      type: object
      properties:
        epoch: {type: integer, format: int64}
        rows: {type: array, items: {type: object}}
        error_count: {type: integer, format: int64}
        next: {type: [string, "null"]}
    Event:
      type: object
      properties:
        epoch: {type: integer, format: int64}
        snapshot: {type: boolean}
        complete: {type: boolean, description: "Whether this is the epoch's last part."}
        changes: {type: array, items: {type: object, properties: {diff: {type: integer}, row: {type: object}}}}
        error_count: {type: integer, format: int64}
    Errors:
      type: object
      properties:
        error_count: {type: integer, format: int64}
        errors:
          type: array
          items:
            allOf: [{$ref: "#/components/schemas/Error"}, {$ref: "#/components/schemas/Message"}]
            properties: {count: {type: integer, format: int64}, acknowledged: {type: boolean}}
        next: {type: [string, "null"]}
    Message:
      type: object
      description: Bytes that are no text come in Base64, as `key_base64` or `value_base64`. Only the admin role is given them.
      properties:
        partition: {type: [integer, "null"]}
        offset: {type: [integer, "null"]}
        timestamp: {type: [string, "null"], format: date-time}
        key: {type: [string, "null"]}
        value: {type: [string, "null"]}
        headers: {type: array, items: {type: object, properties: {name: {type: string}, value: {type: [string, "null"]}}}}
    Status:
      type: object
      description: The columns of `riffle_status` that have a value, and these.
      properties:
        name: {type: string}
        kind: {type: string, enum: [table, view, materialized_view, index, sink]}
        reads: {type: array, items: {type: string}}
        topic: {type: string}
        messages_in: {type: integer, format: int64, description: "The sum of the offsets that it has reached."}
        rows_out: {type: integer, format: int64, description: "The diffs that its buckets have made on their instances."}
        partitions: {type: array, items: {type: object}, description: "Its rows of `riffle_lag`."}
        operators: {type: array, items: {type: object}, description: "As in `riffle_operators`, with `inputs` and `hot_keys`."}
    Error:
      type: object
      properties:
        code: {type: string}
        detail: {type: string}
        topic: {type: [string, "null"]}
        partition: {type: [integer, "null"]}
        offset: {type: [integer, "null"]}
    Table:
      type: object
      properties:
        name: {type: string}
        sql: {type: string}
        columns: {type: array, items: {$ref: "#/components/schemas/Column"}}
        topic: {type: string, description: "With `message_count`, for a table over your topic."}
        message_count: {type: integer, format: int64}
        state: {type: string, enum: [starting, catching_up, running, waiting, paused, failing], description: "With what follows, for a table that is stored."}
        failure: {type: string}
        waiting_for: {type: string, description: The transaction of its source that is not whole.}
        row_count: {type: integer, format: int64}
        lag_messages: {type: integer, format: int64}
        state_bytes: {type: integer, format: int64, description: "With that of its indexes."}
        arrangements: {type: array, items: {type: object}, description: "As those of a view."}
    Sink:
      type: object
      properties:
        name: {type: string}
        sql: {type: string}
        view: {type: string}
        options: {type: object, additionalProperties: {type: string}}
        state: {type: string, enum: [starting, running, failing]}
        failure: {type: string}
        watermark: {type: string, format: date-time, description: That of its view.}
        watermark_held_by: {type: string}
        epoch: {type: integer, format: int64, description: "It holds all changes up to this."}
        lag_seconds: {type: number, description: "How long ago it last held all that its view did."}
        error_count: {type: integer, format: int64}
        state_bytes: {type: integer, format: int64}
        metadata_location: {type: [string, "null"]}
        data_file_count: {type: [integer, "null"]}
