-- Run once by the image, as superuser, in the new database.
\getenv owner_password CONFLICTGIS_OWNER_PASSWORD
\getenv reader_password CONFLICTGIS_READER_PASSWORD

-- A failed statement would otherwise reach the log with its password.
SET log_min_error_statement = panic;

-- The owner adds users, reads their tables for a backup, and checks it in a scratch database.
CREATE ROLE conflictgis LOGIN CREATEROLE CREATEDB BYPASSRLS PASSWORD :'owner_password';
CREATE ROLE conflictgis_reader LOGIN CONNECTION LIMIT 40 PASSWORD :'reader_password';
GRANT conflictgis_reader TO conflictgis WITH ADMIN OPTION;
GRANT pg_read_all_data TO conflictgis;
GRANT SET ON PARAMETER temp_file_limit TO conflictgis;
ALTER ROLE conflictgis_reader SET temp_file_limit = '2GB';
ALTER ROLE conflictgis_reader SET idle_in_transaction_session_timeout = '10min';
ALTER DATABASE :"DBNAME" OWNER TO conflictgis;
SELECT 'GRANT pg_use_reserved_connections TO conflictgis' WHERE :SERVER_VERSION_NUM >= 160000 \gexec

CREATE EXTENSION IF NOT EXISTS postgis;
-- Nobody but its maker could back up a large object.
REVOKE EXECUTE ON FUNCTION lo_creat, lo_create, lo_from_bytea FROM PUBLIC;
GRANT EXECUTE ON FUNCTION lo_creat, lo_create, lo_from_bytea TO conflictgis;

\connect template1
CREATE EXTENSION IF NOT EXISTS postgis;
