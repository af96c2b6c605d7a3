FROM python:3.14-slim

# Backups need a pg_dump as new as the server, which Debian's is not.
RUN apt-get update && apt-get install -y --no-install-recommends postgresql-common \
    && /usr/share/postgresql-common/pgdg/apt.postgresql.org.sh -y \
    && apt-get install -y --no-install-recommends postgresql-client-18 && rm -r /var/lib/apt/lists/*

COPY . /src
RUN pip install --no-cache-dir /src && install /src/docker/conflictgis-service /usr/local/bin && rm -r /src \
    && useradd --create-home --uid 1000 conflictgis

USER conflictgis
WORKDIR /home/conflictgis
ENTRYPOINT ["conflictgis"]
CMD ["run"]
