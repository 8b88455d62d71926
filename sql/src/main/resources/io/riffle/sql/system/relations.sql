-- The relations that PostgreSQL's clients ask for, with the columns that they read. SystemCatalog gives the tables their rows;
-- where it gives no value, the default stands. A table that it does not know is empty, as Riffle has nothing of the kind.

CREATE TABLE pg_catalog.pg_namespace (oid oid, nspname name, nspowner oid DEFAULT 10, nspacl text[]);
CREATE TABLE pg_catalog.pg_class (
  oid oid, relname name, relnamespace oid, reltype oid DEFAULT 0, reloftype oid DEFAULT 0, relowner oid DEFAULT 10,
  relam oid DEFAULT 0, relfilenode oid DEFAULT 0, reltablespace oid DEFAULT 0, relpages int DEFAULT 0, reltuples real DEFAULT '-1',
  reltoastrelid oid DEFAULT 0, relhasindex bool DEFAULT false, relisshared bool DEFAULT false, relpersistence text DEFAULT 'p',
  relkind text, relchecks int2 DEFAULT 0, relhasrules bool DEFAULT false, relhastriggers bool DEFAULT false,
  relhassubclass bool DEFAULT false, relrowsecurity bool DEFAULT false, relforcerowsecurity bool DEFAULT false,
  relispopulated bool DEFAULT true, relreplident text DEFAULT 'd', relispartition bool DEFAULT false, relacl text[], reloptions text[],
  relpartbound text);
CREATE TABLE pg_catalog.pg_attribute (
  attrelid oid, attname name, atttypid oid, attstattarget int DEFAULT '-1', attlen int2, attnum int2, attndims int, atttypmod int,
  attstorage text DEFAULT 'p', attcompression text DEFAULT '', attnotnull bool, atthasdef bool, atthasmissing bool DEFAULT false,
  attidentity text DEFAULT '', attgenerated text DEFAULT '', attisdropped bool DEFAULT false, attislocal bool DEFAULT true,
  attinhcount int DEFAULT 0, attcollation oid, attacl text[], attoptions text[], attfdwoptions text[]);
CREATE TABLE pg_catalog.pg_attrdef (oid oid, adrelid oid, adnum int2, adbin text);
CREATE TABLE pg_catalog.pg_type (
  oid oid, typname name, typnamespace oid DEFAULT 11, typowner oid DEFAULT 10, typlen int2, typbyval bool, typtype text DEFAULT 'b',
  typcategory text, typispreferred bool DEFAULT false, typisdefined bool DEFAULT true, typdelim text DEFAULT ',',
  typrelid oid DEFAULT 0, typelem oid DEFAULT 0, typarray oid DEFAULT 0, typinput regproc, typoutput regproc, typreceive regproc,
  typsend regproc, typstorage text DEFAULT 'p', typnotnull bool DEFAULT false, typbasetype oid DEFAULT 0, typtypmod int DEFAULT '-1',
  typndims int DEFAULT 0, typcollation oid, typdefault text, typacl text[]);
CREATE TABLE pg_catalog.pg_index (
  indexrelid oid, indrelid oid, indnatts int2, indnkeyatts int2, indisunique bool, indnullsnotdistinct bool DEFAULT false,
  indisprimary bool, indisexclusion bool DEFAULT false, indimmediate bool DEFAULT true, indisclustered bool DEFAULT false,
  indisvalid bool DEFAULT true, indisready bool DEFAULT true, indislive bool DEFAULT true, indisreplident bool DEFAULT false,
  indkey int2vector, indcollation oidvector, indclass oidvector, indoption int2vector, indexprs text, indpred text);
CREATE TABLE pg_catalog.pg_constraint (
  oid oid, conname name, connamespace oid, contype text DEFAULT 'p', condeferrable bool DEFAULT false, condeferred bool DEFAULT false,
  convalidated bool DEFAULT true, conrelid oid, contypid oid DEFAULT 0, conindid oid, conparentid oid DEFAULT 0,
  confrelid oid DEFAULT 0, confupdtype text DEFAULT ' ', confdeltype text DEFAULT ' ', confmatchtype text DEFAULT ' ',
  conislocal bool DEFAULT true, coninhcount int DEFAULT 0, connoinherit bool DEFAULT true, conkey int2[], confkey int2[], conbin text);
CREATE TABLE pg_catalog.pg_description (objoid oid, classoid oid, objsubid int, description text);
CREATE TABLE pg_catalog.pg_am (oid oid, amname name, amtype text);
CREATE TABLE pg_catalog.pg_opclass (
  oid oid, opcmethod oid DEFAULT 403, opcname name, opcnamespace oid DEFAULT 11, opcdefault bool DEFAULT true);
CREATE TABLE pg_catalog.pg_collation (oid oid, collname name, collnamespace oid DEFAULT 11);
CREATE TABLE pg_catalog.pg_database (
  oid oid DEFAULT 5, datname name, datdba oid DEFAULT 10, encoding int DEFAULT 6, datlocprovider text DEFAULT 'c',
  datistemplate bool DEFAULT false, datallowconn bool DEFAULT true, datconnlimit int DEFAULT '-1', dattablespace oid DEFAULT 0,
  datcollate text DEFAULT 'C.UTF-8', datctype text DEFAULT 'C.UTF-8', daticulocale text, datacl text[]);
CREATE TABLE pg_catalog.pg_roles (
  oid oid DEFAULT 10, rolname name, rolsuper bool, rolinherit bool DEFAULT true, rolcreaterole bool DEFAULT false,
  rolcreatedb bool DEFAULT false, rolcanlogin bool DEFAULT true, rolreplication bool DEFAULT false, rolconnlimit int DEFAULT '-1',
  rolvaliduntil timestamptz, rolbypassrls bool DEFAULT false);
CREATE TABLE pg_catalog.pg_settings (name text, setting text, unit text, category text, short_desc text);
CREATE TABLE pg_catalog.pg_proc (
  oid oid, proname name, pronamespace oid, proowner oid DEFAULT 10, prokind text DEFAULT 'f', proretset bool, prorettype oid,
  proargtypes oidvector, proallargtypes oid[], proargmodes text[], proargnames text[], prosrc text);
CREATE TABLE pg_catalog."pg_get_keywords()" (word text, catcode text DEFAULT 'R');

CREATE TABLE pg_catalog.pg_auth_members (roleid oid, member oid, grantor oid, admin_option bool);
CREATE TABLE pg_catalog.pg_depend (classid oid, objid oid, objsubid int, refclassid oid, refobjid oid, refobjsubid int, deptype text);
CREATE TABLE pg_catalog.pg_enum (oid oid, enumtypid oid, enumsortorder real, enumlabel name);
CREATE TABLE pg_catalog.pg_extension (oid oid, extname name, extowner oid, extnamespace oid, extversion text);
CREATE TABLE pg_catalog.pg_foreign_table (ftrelid oid, ftserver oid, ftoptions text[]);
CREATE TABLE pg_catalog.pg_inherits (inhrelid oid, inhparent oid, inhseqno int, inhdetachpending bool);
CREATE TABLE pg_catalog.pg_partitioned_table (partrelid oid, partstrat text, partnatts int2, partattrs int2vector);
CREATE TABLE pg_catalog.pg_policy (
  oid oid, polname name, polrelid oid, polcmd text, polpermissive bool, polroles oid[], polqual text, polwithcheck text);
CREATE TABLE pg_catalog.pg_publication (oid oid, pubname name, puballtables bool);
CREATE TABLE pg_catalog.pg_publication_namespace (oid oid, pnpubid oid, pnnspid oid);
CREATE TABLE pg_catalog.pg_publication_rel (oid oid, prpubid oid, prrelid oid, prqual text, prattrs int2vector);
CREATE TABLE pg_catalog.pg_range (rngtypid oid, rngsubtype oid, rngmultitypid oid);
CREATE TABLE pg_catalog.pg_rewrite (oid oid, rulename name, ev_class oid, ev_type text, ev_enabled text);
CREATE TABLE pg_catalog.pg_sequence (
  seqrelid oid, seqtypid oid, seqstart int8, seqincrement int8, seqmax int8, seqmin int8, seqcache int8, seqcycle bool);
CREATE TABLE pg_catalog.pg_shdescription (objoid oid, classoid oid, description text);
CREATE TABLE pg_catalog.pg_statistic_ext (
  oid oid, stxrelid oid, stxname name, stxnamespace oid, stxstattarget int, stxkeys int2vector, stxkind text[]);
CREATE TABLE pg_catalog.pg_tablespace (oid oid, spcname name);
CREATE TABLE pg_catalog.pg_trigger (oid oid, tgrelid oid, tgparentid oid, tgname name, tgenabled text, tgisinternal bool);

CREATE VIEW pg_catalog.pg_user AS SELECT rolname AS usename, oid AS usesysid, rolsuper AS usesuper FROM pg_catalog.pg_roles;
CREATE VIEW pg_catalog.pg_tables AS
  SELECT nspname AS schemaname, relname AS tablename, current_user AS tableowner, NULL::text AS tablespace, relhasindex AS hasindexes,
    false AS hasrules, false AS hastriggers, false AS rowsecurity
  FROM pg_catalog.pg_class JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace WHERE relkind = 'r';
CREATE VIEW pg_catalog.pg_views AS
  SELECT nspname AS schemaname, relname AS viewname, current_user AS viewowner, pg_get_viewdef(c.oid) AS definition
  FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace WHERE relkind = 'v';
CREATE VIEW pg_catalog.pg_matviews AS
  SELECT nspname AS schemaname, relname AS matviewname, current_user AS matviewowner, NULL::text AS tablespace,
    relhasindex AS hasindexes, true AS ispopulated, pg_get_viewdef(c.oid) AS definition
  FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace WHERE relkind = 'm';
CREATE VIEW pg_catalog.pg_indexes AS
  SELECT nspname AS schemaname, c.relname AS tablename, i.relname AS indexname, NULL::text AS tablespace,
    pg_get_indexdef(i.oid) AS indexdef
  FROM pg_catalog.pg_index JOIN pg_catalog.pg_class c ON c.oid = indrelid JOIN pg_catalog.pg_class i ON i.oid = indexrelid
    JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace;
CREATE VIEW pg_catalog.pg_stat_user_tables AS
  SELECT c.oid AS relid, nspname AS schemaname, relname, greatest(reltuples, 0)::int8 AS n_live_tup
  FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
  WHERE relkind IN ('r', 'm') AND nspname <> 'pg_catalog';

CREATE VIEW information_schema.schemata AS
  SELECT current_catalog AS catalog_name, nspname AS schema_name, current_user AS schema_owner FROM pg_catalog.pg_namespace;
-- As in PostgreSQL, materialized views are left out of these two. Tools add them from pg_class, and would find them twice.
CREATE VIEW information_schema.tables AS
  SELECT current_catalog AS table_catalog, nspname AS table_schema, relname AS table_name,
    CASE relkind WHEN 'r' THEN 'BASE TABLE' ELSE 'VIEW' END AS table_type,
    CASE WHEN has_table_privilege(c.oid, 'INSERT') THEN 'YES' ELSE 'NO' END AS is_insertable_into, 'NO' AS is_typed
  FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace WHERE relkind IN ('r', 'v');
CREATE VIEW information_schema.columns AS
  SELECT current_catalog AS table_catalog, nspname AS table_schema, relname AS table_name, attname AS column_name,
    attnum::int AS ordinal_position, adbin AS column_default, CASE WHEN attnotnull THEN 'NO' ELSE 'YES' END AS is_nullable,
    CASE WHEN typelem <> 0 THEN 'ARRAY' ELSE format_type(atttypid, NULL) END AS data_type,
    CASE WHEN typname IN ('varchar', 'bpchar') AND atttypmod > 0 THEN atttypmod - 4 END AS character_maximum_length,
    CASE typname WHEN 'int2' THEN 16 WHEN 'int4' THEN 32 WHEN 'int8' THEN 64 WHEN 'float4' THEN 24 WHEN 'float8' THEN 53
      WHEN 'numeric' THEN nullif(atttypmod, -1) / 65536 END AS numeric_precision,
    CASE WHEN typname = 'numeric' THEN 10 WHEN typcategory = 'N' THEN 2 END AS numeric_precision_radix,
    CASE WHEN typname LIKE 'int_' THEN 0 WHEN typname = 'numeric' THEN nullif(atttypmod, -1) % 65536 - 4 END AS numeric_scale,
    CASE WHEN typname = 'date' THEN 0 WHEN typcategory IN ('D', 'T') THEN coalesce(nullif(atttypmod, -1), 6) END AS datetime_precision,
    NULL::text AS collation_name, NULL::text AS domain_name, current_catalog AS udt_catalog, 'pg_catalog' AS udt_schema,
    typname AS udt_name, 'NO' AS is_identity, NULL::text AS identity_generation, 'NEVER' AS is_generated,
    NULL::text AS generation_expression, CASE WHEN has_table_privilege(c.oid, 'UPDATE') THEN 'YES' ELSE 'NO' END AS is_updatable
  FROM pg_catalog.pg_attribute JOIN pg_catalog.pg_class c ON c.oid = attrelid JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
    JOIN pg_catalog.pg_type t ON t.oid = atttypid LEFT JOIN pg_catalog.pg_attrdef ON adrelid = attrelid AND adnum = attnum
  WHERE relkind IN ('r', 'v');
CREATE VIEW information_schema.views AS
  SELECT current_catalog AS table_catalog, schemaname AS table_schema, viewname AS table_name, definition AS view_definition
  FROM pg_catalog.pg_views;
CREATE VIEW information_schema.table_constraints AS
  SELECT current_catalog AS constraint_catalog, nspname AS constraint_schema, conname AS constraint_name,
    current_catalog AS table_catalog, nspname AS table_schema, relname AS table_name, 'PRIMARY KEY' AS constraint_type,
    'NO' AS is_deferrable, 'NO' AS initially_deferred
  FROM pg_catalog.pg_constraint JOIN pg_catalog.pg_class c ON c.oid = conrelid JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace;
CREATE VIEW information_schema.key_column_usage AS
  SELECT current_catalog AS constraint_catalog, nspname AS constraint_schema, conname AS constraint_name,
    current_catalog AS table_catalog, nspname AS table_schema, relname AS table_name, attname AS column_name,
    array_position(conkey, attnum) AS ordinal_position, NULL::int AS position_in_unique_constraint
  FROM pg_catalog.pg_constraint JOIN pg_catalog.pg_class c ON c.oid = conrelid JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
    JOIN pg_catalog.pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey);
CREATE VIEW information_schema.constraint_column_usage AS
  SELECT table_catalog, table_schema, table_name, column_name, constraint_catalog, constraint_schema, constraint_name
  FROM information_schema.key_column_usage;
CREATE TABLE information_schema.referential_constraints (
  constraint_catalog name, constraint_schema name, constraint_name name, unique_constraint_catalog name, unique_constraint_schema name,
  unique_constraint_name name, match_option text, update_rule text, delete_rule text);
CREATE TABLE information_schema.sequences (
  sequence_catalog name, sequence_schema name, sequence_name name, data_type text, start_value text, minimum_value text,
  maximum_value text, increment text, cycle_option text);

-- How Riffle is doing. The Monitor gives these their rows.
CREATE TABLE pg_catalog.riffle_status (
  name text, kind text, pool text, state text, failure text, waiting_for text, epoch bigint, row_count bigint, state_bytes bigint,
  lag_messages bigint, freshness_seconds float8, error_count bigint, unacknowledged_error_count bigint);
CREATE TABLE pg_catalog.riffle_lag (name text, topic text, "partition" int, current_offset bigint, end_offset bigint, lag_messages bigint);
CREATE TABLE pg_catalog.riffle_errors (
  name text, code text, detail text, topic text, "partition" int, "offset" bigint, "timestamp" timestamptz, count bigint,
  acknowledged bool, key bytea, value bytea);
CREATE TABLE pg_catalog.riffle_operators (
  name text, id int, operator text, details text, seconds float8, rows_in bigint, rows_out bigint, state_records bigint,
  state_bytes bigint, skew float8, busiest_bucket int, hot_key text, hot_key_share float8);
