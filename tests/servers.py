"""An S3 server and a Dask cluster, on loopback. Neither looks for a cloud's metadata server."""

import contextlib
import logging
import threading

import pytest

SECRET = "made-up-secret-0123"


class S3:
    """moto's server, which notes each request and can be made to fail.

    Attributes:
        options: fsspec's, to reach it.
        requests: The method, the path and the bytes sent back, of each.
        fails: Says of a method and a path whether to answer 503.
    """

    def __init__(self, app):
        self._app, self.requests, self.fails = app, [], lambda method, path: False

    def __call__(self, environ, start_response):
        method, path = environ["REQUEST_METHOD"], environ["PATH_INFO"]
        if self.fails(method, path):
            environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0))
            start_response("503 Service Unavailable", [("Content-Length", "0")])
            return [b""]
        body = b"".join(self._app(environ, start_response))
        self.requests.append((method, path, len(body)))
        return [body]

    def upload(self, folder, url):
        self.store.put(f"{folder}/", f"{url}/", recursive=True)


@contextlib.contextmanager
def s3_server():
    """Yields an `S3` with the bucket "bucket". The environment leads new processes to it too."""
    import fsspec
    from moto.moto_server.werkzeug_app import create_backend_app
    from werkzeug.serving import make_server

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    s3 = S3(create_backend_app("s3"))
    server = make_server("127.0.0.1", 0, s3, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    endpoint = f"http://127.0.0.1:{server.port}"
    s3.options = {"endpoint_url": endpoint, "key": "made-up-key", "secret": SECRET}
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_ACCESS_KEY_ID": "made-up-key",
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_MAX_ATTEMPTS": "1",
            "NO_PROXY": "127.0.0.1",
        }.items():
            patch.setenv(name, value)
        s3.store = fsspec.filesystem("s3", use_listings_cache=False, **s3.options)
        patch.setattr(type(s3.store), "retries", 1)
        s3.store.mkdir("bucket")
        try:
            yield s3
        finally:
            s3.store.rm("bucket", recursive=True)
            # Kept instances hold this server's address.
            type(s3.store).clear_instance_cache()
            server.shutdown()


@contextlib.contextmanager
def dask_client():
    """Yields a client of two worker processes. A task that kills two of them is given up."""
    import dask

    from benchmarks.corpora.setup import loopback_client

    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 1}),
        loopback_client(2, logging.CRITICAL) as client,
    ):
        yield client
