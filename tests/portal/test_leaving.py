import asyncio

import pytest
from starlette.websockets import WebSocketDisconnect
from uvicorn.protocols.utils import ClientDisconnected

from portal.web.address import Address
from portal.web.gate import Gate


@pytest.mark.parametrize("error", [ClientDisconnected, WebSocketDisconnect, ValueError])
def test_a_user_who_leaves_while_connecting_is_no_fault(clinic, caplog, error):
    async def app(scope, receive, send):
        raise error

    async def send(message):
        sent.append(message["type"])

    address = Address()
    sent = []
    headers = {
        "host": f"{address.host}:{address.port}",
        "cookie": f"{address.cookie}={clinic.token('clinician')}",
    }
    scope = {"type": "websocket", "path": "/_stcore/stream"}
    scope["headers"] = [(name.encode(), value.encode()) for name, value in headers.items()]
    asyncio.run(Gate(app, clinic.store, address)(scope, None, send))
    if error is ValueError:
        assert "Fault" in caplog.text and sent == ["websocket.close"]
    else:
        assert "Fault" not in caplog.text and sent == []
