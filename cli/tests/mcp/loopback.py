"""Serves an ASGI app on a free port of loopback, and prints its address."""

import socket

import uvicorn


def serve(make_app, path=""):
    listener = socket.create_server(("127.0.0.1", 0))
    url = f"http://127.0.0.1:{listener.getsockname()[1]}{path}"
    app = make_app(url)
    print(url, flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
