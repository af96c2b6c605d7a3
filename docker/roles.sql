-- Run once by the image, as superuser, in the new database.
\getenv owner_password CONFLICTGIS_OWNER_PASSWORD
\getenv reader_password CONFLICTGIS_READER_PASSWORD

-- A failed statement would otherwise reach the log with its password.
SET log_min_error_statement = panic;

CREATE ROLE conflictgis LOGIN PASSWORD :'owner_password';
CREATE ROLE conflictgis_reader LOGIN PASSWORD :'reader_password';
ALTER DATABASE :"DBNAME" OWNER TO conflictgis;

-- The image installs these too. They are not needed, and the owner could not back them up.
SET client_min_messages = warning;
DROP EXTENSION IF EXISTS postgis_tiger_geocoder, postgis_topology, fuzzystrmatch;
DROP SCHEMA IF EXISTS tiger, tiger_data, topology;
