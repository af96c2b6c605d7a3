FROM python:3.13-slim

COPY . /src
RUN pip install --no-cache-dir /src && rm -r /src && useradd --create-home conflictgis

USER conflictgis
WORKDIR /home/conflictgis
ENTRYPOINT ["conflictgis"]
CMD ["run"]
