# The official PostgreSQL image with its makers' PostGIS package. Unlike postgis/postgis, both exist for Arm.
FROM postgres:18-trixie

RUN apt-get update && apt-get install -y --no-install-recommends postgresql-18-postgis-3 \
    && rm -r /var/lib/apt/lists/*
