"""One PDF of each kind from each release. Typesetting is slow, and does not depend on the database."""

import pytest

from tests.printed import printed
from tests.releases.shown import issue_documents
from tests.releases.stored import RELEASES

#: It has a correction, a result from every method, an earlier visit and a saved letter.
VISIT = 3


@pytest.mark.parametrize("installation", [(r, "sqlite") for r in RELEASES], indirect=True, ids=RELEASES)
def test_each_kind_of_document_is_typeset(installation, ctx):
    for kind, download in issue_documents(ctx, VISIT).items():
        title = installation.expected["documents"][f"{kind} of visit {VISIT}"][0]
        words = printed(download.content)
        assert title in words and "Synthetic Declining" in words
