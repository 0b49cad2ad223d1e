import pytest

from adcdss.services.access.unchecked import passwords


@pytest.fixture(params=["sqlite", "postgresql"])
def backend(request):
    return request.param


@pytest.fixture
def quick_hashes(monkeypatch):
    """Argon2 at its lowest cost, for tests that sign in many times."""
    monkeypatch.setattr(passwords, "HASHER", passwords.HASHER.copy(argon2__memory_cost=32, argon2__rounds=1))
