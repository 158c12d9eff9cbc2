"""Puts the service together."""

import mimetypes
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from lesionseg import __version__
from lesionseg.engine import Engine
from lesionseg.runtime.keys import Keys
from lesionseg.service import compare, review, routes
from lesionseg.service.guard import DOCS_FILES, PAGE_FILES, Guard
from lesionseg.service.problems import answer_error
from lesionseg.service.uploads import Uploads

PAGE = Path(__file__).parent / "page"
ROUTERS = (routes.router, compare.router, review.router)
CONTENT_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".mjs": "text/javascript",
    ".png": "image/png",
    ".svg": "image/svg+xml",
}


def _describe_keys(app: FastAPI) -> None:
    """The guard checks keys before FastAPI sees a request, so FastAPI does not know of them."""
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        schema = generate()
        schema["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        return schema

    app.openapi = openapi  # type: ignore[method-assign]


def _shortcut(app: ASGIApp) -> ASGIApp:
    """FastAPI's layers cost an upload 0.3 ms, and these routes take nothing from them."""
    endpoints = {"/segment": routes.segment, "/measure": routes.measure, "/preview": routes.preview}

    async def dispatch(scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") == "POST" and (endpoint := endpoints.get(scope["path"])):
            response = await endpoint(Request(scope, receive))
            await response(scope, receive, send)
        else:
            await app(scope, receive, send)

    return dispatch


def create_app(engine: Engine, keys: Keys) -> FastAPI:
    for suffix, content_type in CONTENT_TYPES.items():  # Windows's registry may call a script text/plain
        mimetypes.add_type(content_type, suffix)
    app = FastAPIOffline(
        title="lesionseg",
        version=__version__,
        summary="Outlines and measures skin lesions in dermoscopic photos. It does not diagnose.",
        static_url=DOCS_FILES,
        redoc_url=None,
        redirect_slashes=False,
        swagger_ui_parameters={"validatorUrl": None},
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
        exception_handlers={HTTPException: answer_error},
    )
    app.state.uploads = Uploads()
    for router in ROUTERS:
        app.include_router(router)
    app.add_api_route("/", lambda: FileResponse(PAGE / "index.html"), include_in_schema=False)
    app.mount(PAGE_FILES, StaticFiles(directory=PAGE))
    paths = frozenset(getattr(route, "path", "") for router in ROUTERS for route in router.routes)
    app.add_middleware(_shortcut)
    app.add_middleware(Guard, keys=keys, engine=engine, routes=paths)
    _describe_keys(app)
    return app
