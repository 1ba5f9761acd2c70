"""The web application: the API, its two pages, its limits and how it refuses."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from urllib.parse import urlsplit

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from fastapi.templating import Jinja2Templates
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from fairvalue_assets.errors import UserError
from fairvalue_assets.fairness.use import USE
from fairvalue_assets.lineage.lookup import format_settings
from fairvalue_assets.population.football import TIER_FLOORS_EUR, TIERS
from fairvalue_assets.serving.api import Served, router
from fairvalue_assets.serving.batch_queue import OneBatchAtATime
from fairvalue_assets.serving.directory import NotFound
from fairvalue_assets.serving.following import Follower, warmed
from fairvalue_assets.serving.profiles import describe_errors
from fairvalue_assets.serving.proxy import AtPublicUrl
from fairvalue_assets.serving.served_snapshot import ServedSnapshot

HOST = "127.0.0.1"
MOST_BYTES = 10_000_000  # in a request's body
_ERRORS_SHOWN = 20
_SECONDS_BETWEEN_LOOKS = 1
_TIERS = list(zip(TIERS, (0, *TIER_FLOORS_EUR), strict=True))
_HERE = Path(__file__).parent
_OWN_CONTENT_ONLY = {"Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'"}


def create_app(
    served: ServedSnapshot, follower: Follower | None = None, public_url: str | None = None
) -> FastAPI:
    """Return the application. With a `follower`, new results are served from the next request on."""

    async def follow() -> None:
        while follower:
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
            app.state.served = await asyncio.to_thread(follower.follow, app.state.served)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        following = asyncio.create_task(follow())
        yield
        following.cancel()

    # FastAPI's own documentation pages load their scripts from a CDN.
    app = FastAPI(title="FairValue", description=USE, docs_url=None, redoc_url=None, lifespan=lifespan)
    app.state.served = warmed(served)
    app.include_router(router)
    app.mount("/static", StaticFiles(directory=_HERE / "static"))
    app.add_middleware(OneBatchAtATime)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MOST_BYTES)
    hosts = [HOST, "localhost"]
    if public_url:
        app.add_middleware(AtPublicUrl, public_url)
        hosts.append(str(urlsplit(public_url).hostname))
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts, www_redirect=False)
    templates = Jinja2Templates(_HERE / "templates")
    templates.env.filters["format_settings"] = format_settings
    templates.env.globals["prefix"] = urlsplit(public_url or "").path

    def page(request: Request, served: ServedSnapshot, name: str, **context: object) -> Response:
        return templates.TemplateResponse(
            request, name, {"origin": served.origin, **context}, headers=_OWN_CONTENT_ONLY
        )

    @app.get("/", include_in_schema=False)
    def studio(request: Request, served: Served) -> Response:
        return page(request, served, "studio.html", about=served.about(), tiers=_TIERS)

    @app.get("/docs", include_in_schema=False)
    def docs(request: Request, served: Served) -> Response:
        example = served.directory.players.row(0, named=True)
        return page(request, served, "docs.html", api=app.openapi(), example=example)

    @app.exception_handler(RequestValidationError)
    def invalid(_: Request, error: RequestValidationError) -> Response:
        return JSONResponse({"detail": describe_errors(error.errors()[:_ERRORS_SHOWN])}, 422)

    @app.exception_handler(UserError)
    def refused(_: Request, error: UserError) -> Response:
        status, kind = (404, "not_found") if isinstance(error, NotFound) else (422, "value_error")
        return JSONResponse({"detail": [{"loc": [], "msg": str(error), "type": kind}]}, status)

    return app
