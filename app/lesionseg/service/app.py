"""Puts the service together."""

from pathlib import Path
from typing import Any

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from lesionseg import __version__
from lesionseg.api import MAX_NETWORK_THREADS
from lesionseg.methods.cards import Method
from lesionseg.methods.models import Model, load_model, model_folders
from lesionseg.options import Options
from lesionseg.pipeline import segment_photo
from lesionseg.reading import read_photo
from lesionseg.reading.synthetic import synthetic_photo
from lesionseg.service.guard import DOCS_FILES, PAGE_FILES, Guard
from lesionseg.service.keys import Keys
from lesionseg.service.memory import release_freed_memory
from lesionseg.service.metrics import Metrics
from lesionseg.service.problems import answer_error
from lesionseg.service.routes import Service, router
from lesionseg.service.settings import Settings
from lesionseg.service.workers import Workers

PAGE = Path(__file__).parent / "page"


def _warm_models(settings: Settings) -> dict[tuple[Method, str], Model]:
    threads = min(settings.threads, MAX_NETWORK_THREADS)
    models = {key: load_model(folder, threads) for key, folder in model_folders(settings.models_dir).items()}
    photo = read_photo(synthetic_photo(size=(256, 192))[0])
    for model in models.values():
        if not model.name.startswith("paper-"):  # seldom asked for, and their buffers are large
            segment_photo(photo, model, Options())
    release_freed_memory()
    return models


def _describe_keys(app: FastAPI) -> None:
    """The guard checks keys before FastAPI sees a request, so FastAPI does not know of them."""
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        schema = generate()
        schema["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        return schema

    app.openapi = openapi  # type: ignore[method-assign]


def create_app(settings: Settings, keys: Keys) -> FastAPI:
    app = FastAPIOffline(
        title="lesionseg",
        version=__version__,
        summary="Outlines and measures skin lesions in dermoscopic photos. It does not diagnose.",
        static_url=DOCS_FILES,
        redoc_url=None,
        redirect_slashes=False,
        swagger_ui_parameters={"validatorUrl": None},
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
        exception_handlers={RequestValidationError: answer_error, HTTPException: answer_error},
    )
    workers = Workers(settings)
    app.state.service = service = Service(settings, _warm_models(settings), workers, Metrics(workers))
    app.include_router(router)
    app.add_api_route("/", lambda: FileResponse(PAGE / "index.html"), include_in_schema=False)
    app.mount(PAGE_FILES, StaticFiles(directory=PAGE))
    routes = frozenset(getattr(route, "path", "") for route in router.routes)
    app.add_middleware(Guard, keys=keys, metrics=service.metrics, routes=routes)
    _describe_keys(app)
    return app
