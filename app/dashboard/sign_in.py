"""Signing in with GitHub, and out again."""

import hmac
import re
import secrets
from typing import Annotated

from fastapi import HTTPException, Query
from fastapi.responses import RedirectResponse, Response

from app.dashboard.access import Anybody, Guest
from app.dashboard.cookies import DEPARTURE, VIEWER, Departure, Viewer
from app.dashboard.inputs import Form, QueryText
from app.github.errors import Refused
from app.github.sign_in import SignIn

CALLBACK = "/-/signed-in"
# A browser reads `//host` and `/\host` as another site.
_OWN_PATH = re.compile(r"/(?![/\\])[\x21-\x7e]{0,1500}")


async def sign_in(guest: Anybody, back_to: Annotated[str, Query(alias="next")] = "/") -> Response:
    departure = Departure(
        secrets.token_urlsafe(24), back_to if _OWN_PATH.fullmatch(back_to) else "/"
    )
    response = RedirectResponse(_github(guest).address(_callback(guest), departure.state), 303)
    DEPARTURE.write(guest.services, response, departure)
    return response


async def signed_in(guest: Anybody, code: QueryText = "", state: QueryText = "") -> Response:
    github, departure = _github(guest), DEPARTURE.read(guest.services, guest.request)
    if departure is None or not hmac.compare_digest(state.encode(), departure.state.encode()):
        raise HTTPException(403, "This sign-in did not start here, or took too long. Try again.")
    response = RedirectResponse(departure.back_to, 303)
    response.delete_cookie(DEPARTURE.name)
    if code:  # Otherwise they declined.
        try:
            token = await github.token_for(code, _callback(guest))
        except Refused as refusal:
            raise HTTPException(403, f"GitHub refused the sign-in: {refusal.reason}") from None
        viewer = Viewer(await github.login(token), token, secrets.token_urlsafe(24))
        VIEWER.write(guest.services, response, viewer)
    return response


async def sign_out(guest: Anybody, form: Form) -> Response:
    await _github(guest).revoke(guest.vouching_for(form).token)
    response = RedirectResponse("/", 303)
    response.delete_cookie(VIEWER.name)
    return response


def _github(guest: Guest) -> SignIn:
    if guest.services.sign_in is None:
        raise HTTPException(
            404, "Nobody can sign in until WARPWATCH_CLIENT_ID and WARPWATCH_CLIENT_SECRET are set."
        )
    return guest.services.sign_in


def _callback(guest: Guest) -> str:
    return (guest.services.public_url or str(guest.request.base_url).rstrip("/")) + CALLBACK
