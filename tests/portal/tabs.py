"""A browser's part, without the browser: HTTP with a cookie, and a tab on Streamlit's websocket."""

from contextlib import contextmanager

import httpx
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

PAGE = {"Accept": "text/html"}


def visitor(server, token=None, **options):
    cookies = {server.cookie: token} if token else None
    usual = {"base_url": server.url, "cookies": cookies, "verify": False, "timeout": 60}
    return httpx.Client(trust_env=False, **(usual | options))


class Tab:
    def __init__(self, socket):
        self.socket = socket
        self.messages = []
        self._place = {}

    def open(self, page="", query=""):
        self._place = {"page_name": page, "query_string": query}
        return self._run(BackMsg(rerun_script=self._place))

    def refresh_itself(self):
        return self._run(BackMsg(rerun_script={**self._place, "is_auto_rerun": True}))

    def click(self, label, **typed):
        """Press the button with this label. `typed` gives text for fields, each by the start of its label."""
        message = BackMsg(rerun_script=self._place)
        states = message.rerun_script.widget_states.widgets
        for start, text in typed.items():
            states.add(id=self._widget(start), string_value=text)
        states.add(id=self._widget(label), trigger_value=True)
        return self._run(message)

    def _widget(self, label):
        elements = (message.delta.new_element for message in reversed(self.messages))
        drawn = (getattr(element, kind) for element in elements if (kind := element.WhichOneof("type")))
        return next(widget.id for widget in drawn if getattr(widget, "label", "").startswith(label))

    def _run(self, message):
        """Send a message, and return all that the server sends for that run, as text."""
        self.socket.send(message.SerializeToString())
        first = len(self.messages)
        while True:
            self.messages.append(sent := ForwardMsg.FromString(self.socket.recv(timeout=120)))
            if sent.HasField("script_finished") and sent.script_finished != sent.FINISHED_EARLY_FOR_RERUN:
                return "".join(map(str, self.messages[first:]))


@contextmanager
def tab_on(server, token=None, path="/_stcore/stream", **headers):
    headers = {"Origin": server.url, "Cookie": f"{server.cookie}={token}"} | headers
    address = f"ws://127.0.0.1:{server.port}{path}"
    with connect(address, additional_headers=headers, proxy=None, max_size=None, open_timeout=60) as socket:
        yield Tab(socket)
