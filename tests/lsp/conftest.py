import pytest_lsp

from harness import CULENS


@pytest_lsp.fixture(config=pytest_lsp.ClientServerConfig(server_command=[CULENS]))
async def client(lsp_client: pytest_lsp.LanguageClient):
    yield
    await lsp_client.shutdown_session()
