import aiohttp
import pytest

from bot.simulator import Simulator


@pytest.fixture
def options():
    return {}


@pytest.fixture
async def telegram(options):
    async with Simulator(**options) as simulator:
        yield simulator


@pytest.fixture
async def http():
    async with aiohttp.ClientSession() as session:
        yield session


@pytest.fixture
def api(telegram, http):
    """Calls a method. Gives the result, or the whole body of an error."""

    async def call(method, upload=None, **params):
        url = f"{telegram.url}/bot{telegram.token}/{method}"
        if upload:
            form = aiohttp.FormData({name: str(value) for name, value in params.items()})
            form.add_field(upload[0], upload[2], filename=upload[1])
        async with http.post(url, **({"data": form} if upload else {"json": params})) as response:
            body = await response.json()
        assert response.status == body.get("error_code", 200)
        return body["result"] if body["ok"] else body

    return call


@pytest.fixture
def ann(telegram):
    person = telegram.person(first_name="Ann", language_code="pl")
    person.send("/start")
    return person
