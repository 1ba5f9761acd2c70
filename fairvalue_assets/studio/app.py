"""The web application: the API, its two pages, its limits and how it refuses."""

from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from fastapi.templating import Jinja2Templates
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from fairvalue_assets.errors import UserError
from fairvalue_assets.estimates.directory import NotFound
from fairvalue_assets.estimates.profiles import describe_errors
from fairvalue_assets.estimates.served_snapshot import ServedSnapshot
from fairvalue_assets.fairness.use import USE
from fairvalue_assets.studio.api import router

HOST = "127.0.0.1"
MOST_BYTES = 10_000_000
_ERRORS_SHOWN = 20
_HERE = Path(__file__).parent
_NOTHING_FROM_OUTSIDE = {"Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'"}


def create_app(served: ServedSnapshot) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from a CDN.
    app = FastAPI(title="FairValue", description=USE, docs_url=None, redoc_url=None)
    app.state.served = served
    app.include_router(router)
    app.mount("/static", StaticFiles(directory=_HERE / "static"))
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MOST_BYTES)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=[HOST, "localhost"])
    templates = Jinja2Templates(_HERE / "templates")

    def page(request: Request, name: str, **context: object) -> Response:
        return templates.TemplateResponse(
            request, name, {"origin": served.origin, **context}, headers=_NOTHING_FROM_OUTSIDE
        )

    @app.get("/", include_in_schema=False)
    def studio(request: Request) -> Response:
        return page(request, "studio.html", about=served.about())

    @app.get("/docs", include_in_schema=False)
    def docs(request: Request) -> Response:
        return page(request, "docs.html", api=app.openapi())

    @app.exception_handler(RequestValidationError)
    def invalid(_: Request, error: RequestValidationError) -> Response:
        return JSONResponse({"detail": describe_errors(error.errors()[:_ERRORS_SHOWN])}, 422)

    @app.exception_handler(UserError)
    def refused(_: Request, error: UserError) -> Response:
        status, kind = (404, "not_found") if isinstance(error, NotFound) else (422, "value_error")
        return JSONResponse({"detail": [{"loc": [], "msg": str(error), "type": kind}]}, status)

    for model in served.models:  # so that the first request is quick, and no later run changes an answer
        served.player(served.directory.players["player_id"][0], model)
    return app
