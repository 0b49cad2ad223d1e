import html
import re

import pytest
from streamlit.testing.v1 import AppTest

from portal import session
from portal.navigation import script


def _portal():
    from portal.app import main

    main()


class PageTest(AppTest):
    @property
    def words(self):
        """All that our own widgets show, as plain text."""
        bodies = (element.proto.body for element in self.main.get("html"))
        return html.unescape(re.sub(r"(?s)<style>.*?</style>|<[^>]+>", " ", " ".join(bodies)))

    def labelled(self, kind, label):
        return next(widget for widget in self.get(kind) if widget.label.replace("\\", "") == label)


@pytest.fixture
def open_page(caplog, monkeypatch):
    """Opens a page in the real frame, as a user. A fault on any page fails the test."""
    # We use no custom component, and each AppTest would read every installed package's metadata to find one.
    monkeypatch.setattr("streamlit.components.v2.manifest_scanner.scan_component_manifests", list)

    def opened(ctx, name, **query):
        session.use_store(ctx.store)
        tab = AppTest.from_function(_portal, default_timeout=60)
        tab.__class__ = PageTest
        tab.user = {session.USER_KEY: ctx.token_hash}
        tab.run().switch_page(str(script(name)))
        tab.query_params.update({key: str(value) for key, value in query.items()})
        return tab.run()

    yield opened
    assert [record.getMessage() for record in caplog.get_records("call") if record.name == "adcdss"] == []
