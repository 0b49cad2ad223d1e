"""The plain HTML pages that set the session's cookie: sign-in, first admin, password and second factor."""

from collections.abc import Callable, Mapping
from typing import Any

import segno
from jinja2 import Environment, PackageLoader
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from adcdss.domain.clinic.permissions import SHORTEST_PASSWORD
from adcdss.domain.errors import Denied, InvalidInput, UserError
from adcdss.services.access import first_admin, signin
from adcdss.services.access.signin import clinic_of
from adcdss.services.core.operation import Context
from adcdss.services.core.sessions import identify
from portal.assets import ICON
from portal.web.gate import status_of

#: Given a field's name, returns what was typed. A field that was not sent is empty.
Field = Callable[[str], str]
#: Given the caller, their fields and their network address, returns the new session's token.
Submit = Callable[[Context, Field, str], str]
#: Returns what the form's template shows, or refuses to show the form.
Facts = Callable[[Context, Field], Mapping[str, Any]]

_TEMPLATES = Environment(loader=PackageLoader("portal.web"), autoescape=True)


def _form(path: str, template_name: str, submit: Submit, facts: Facts = lambda ctx, field: {}) -> Route:
    """Make a page that shows its form, and on success sets the cookie and goes to the portal."""
    template = _TEMPLATES.get_template(template_name)

    def respond(request: Request, field: Field) -> Response:
        ctx = request.state.ctx
        refusal = None
        shown = None
        try:
            shown = facts(ctx, field)
            if request.method == "POST":
                token = submit(ctx, field, request.client.host if request.client else "")
                return _to_portal(request, token)
        except UserError as error:
            refusal = error
        page = {"clinic": clinic_of(ctx.store), "icon": ICON, "shortest": SHORTEST_PASSWORD, "field": field}
        status = status_of(refusal) if refusal else 200
        return HTMLResponse(template.render(page, facts=shown, refusal=refusal), status)

    async def endpoint(request: Request) -> Response:
        typed = await request.form(max_files=0) if request.method == "POST" else request.query_params
        return await run_in_threadpool(respond, request, lambda name: str(typed.get(name, "")))

    return Route(path, endpoint, methods=["GET", "POST"])


def _to_portal(request: Request, token: str) -> Response:
    address = request.state.address
    response = RedirectResponse("/", 303)
    response.set_cookie(address.cookie, token, httponly=True, samesite="lax", secure=address.secure)
    return response


def _new_password(field: Field) -> str:
    if field("password") != field("again"):
        raise InvalidInput("The two new passwords differ.")
    return field("password")


def _sign_in(ctx: Context, field: Field, address: str) -> str:
    token = signin.sign_in(ctx.store, field("username"), field("password"), address)
    signin.sign_out(ctx)
    return token


def _set_up(ctx: Context, field: Field, address: str) -> str:
    password = _new_password(field)
    return first_admin.create_first_admin(
        ctx.store, field("token"), field("username"), field("name"), password
    )


def _setup_facts(ctx: Context, field: Field) -> Mapping[str, Any]:
    first_admin.check_setup_token(ctx.store, field("token"))
    return {}


def _user_facts(ctx: Context, field: Field) -> Mapping[str, Any]:
    if (user := identify(ctx.store, ctx.token_hash)) is None:
        raise Denied("You are signed out. Sign in again.")
    return {"user": user}


def _enrol_facts(ctx: Context, field: Field) -> Mapping[str, Any]:
    offer = signin.offer_second_factor(ctx)
    picture = segno.make(offer.uri).svg_data_uri(scale=4, light="#fff")
    return {**_user_facts(ctx, field), "offer": offer, "picture": picture}


def _confirm(ctx: Context, field: Field, address: str) -> str:
    return signin.confirm_code(ctx, field("code"), address)


def _change(ctx: Context, field: Field, address: str) -> str:
    return signin.change_password(ctx, field("current"), _new_password(field), address)


def _enrol(ctx: Context, field: Field, address: str) -> str:
    return signin.enrol_second_factor(ctx, field("current"), field("code"), address)


def _sign_out(request: Request) -> Response:
    signin.sign_out(request.state.ctx)
    address = request.state.address
    response = RedirectResponse("/login", 303)
    response.delete_cookie(address.cookie, httponly=True, secure=address.secure)
    return response


ROUTES = [
    _form("/login", "login.html", _sign_in),
    _form("/setup", "setup.html", _set_up, _setup_facts),
    _form("/account/code", "code.html", _confirm, _user_facts),
    _form("/account/password", "password.html", _change, _user_facts),
    _form("/account/enrol", "enrol.html", _enrol, _enrol_facts),
    Route("/logout", _sign_out, methods=["POST"]),
    # An open tab asks this every few seconds, and leaves when its session is no longer the browser's.
    Route("/session", lambda request: Response(session_mark(request.state.ctx))),
]


def session_mark(ctx: Context) -> str:
    """Return enough of the session's digest for an open tab to tell it from another session."""
    return ctx.token_hash[:8]
