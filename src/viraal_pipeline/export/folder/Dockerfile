FROM python:3.11-slim
WORKDIR /model
COPY requirements.txt requirements-serve.txt ./
RUN pip install --no-cache-dir -r requirements-serve.txt
COPY --chmod=755 . .
USER 65534
EXPOSE 5005
HEALTHCHECK CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:5005/health')"]
ENTRYPOINT ["python", "/model", "--serve", "--host", "0.0.0.0"]
