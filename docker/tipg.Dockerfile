FROM python:3.14-slim

RUN pip install --no-cache-dir "tipg==1.7.*" uvicorn

USER nobody
CMD ["uvicorn", "tipg.main:app", "--host=0.0.0.0", "--port=8081"]
