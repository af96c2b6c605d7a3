# PostGIS and a service that keeps it loaded. Put the three passwords in a file named .env beside this one.
name: conflictgis

services:
  db:
    build:
      context: docker
      dockerfile: postgis.Dockerfile
    restart: unless-stopped
    environment:
      POSTGRES_DB: conflictgis
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set the superuser's password in .env}
      POSTGRES_INITDB_ARGS: --auth-host=scram-sha-256
      CONFLICTGIS_OWNER_PASSWORD: ${CONFLICTGIS_OWNER_PASSWORD:?set the owner's password in .env}
      CONFLICTGIS_READER_PASSWORD: ${CONFLICTGIS_READER_PASSWORD:?set the reader's password in .env}
    command: >-
      postgres -c shared_buffers=1GB -c work_mem=64MB -c maintenance_work_mem=256MB -c max_wal_size=4GB
      -c jit=off -c random_page_cost=1.1 -c reserved_connections=10 -c client_connection_check_interval=1s
    shm_size: 1gb
    ports:
      - 127.0.0.1:${CONFLICTGIS_PORT:-5432}:5432
    volumes:
      - database:/var/lib/postgresql
      - ./docker/roles.sql:/docker-entrypoint-initdb.d/20_roles.sql:ro
    healthcheck:
      # Over TCP, because the image's first-time setup runs a server that listens on its socket only.
      test: [CMD, pg_isready, --host=127.0.0.1, --dbname=conflictgis, --username=conflictgis]
      interval: 5s
      timeout: 5s
      retries: 24

  etl:
    build: .
    restart: unless-stopped
    init: true
    depends_on:
      db:
        condition: service_healthy
    environment:
      CONFLICTGIS_DB: postgresql://conflictgis@db/conflictgis
      PGPASSWORD: ${CONFLICTGIS_OWNER_PASSWORD:?set the owner's password in .env}
      CONFLICTGIS_CONFIG: ${CONFLICTGIS_CONFIG:-}
      UCDP_API_TOKEN: ${UCDP_API_TOKEN:-}
      ACLED_USERNAME: ${ACLED_USERNAME:-}
      ACLED_PASSWORD: ${ACLED_PASSWORD:-}
    entrypoint: [conflictgis-service]
    working_dir: /outputs
    volumes:
      - downloads:/home/conflictgis
      - ./sources:/sources:ro
      - ./backups:/backups
      - ./outputs:/outputs

  # Features and vector tiles over HTTP, with no login: docker compose --profile web up -d
  web:
    profiles: [web]
    build:
      context: docker
      dockerfile: tipg.Dockerfile
    restart: unless-stopped
    depends_on:
      db:
        condition: service_healthy
    env_file: docker/tipg.env
    environment:
      DATABASE_URL: postgresql://conflictgis_reader:${CONFLICTGIS_READER_PASSWORD:?}@db/conflictgis
    ports:
      - 127.0.0.1:${CONFLICTGIS_WEB_PORT:-8081}:8081

volumes:
  database:
  downloads:
