"""Macau Explorer starts here. Imports wait until they are needed, so that commands start quickly."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dash import Dash


def create_app() -> "Dash":
    from dash import Dash

    from macau_explorer.components.background import BackgroundManager
    from macau_explorer.components.frame import PRODUCT, frame
    from macau_explorer.engine import settings
    from macau_explorer.pages import router
    from macau_explorer.server import add_routes, protect
    from macau_explorer.server.access import can_sign_out

    app = Dash(
        __name__,
        title=PRODUCT,
        update_title="",
        assets_folder=str(Path(__file__).parent / "assets"),
        url_base_pathname=settings.url_prefix(),
        background_callback_manager=BackgroundManager(),
        suppress_callback_exceptions=True,
        add_log_handler=False,
    )
    app.index_string = app.index_string.replace("<html>", '<html lang="en">').replace(
        "{%favicon%}", f'<link rel="icon" href="{app.get_asset_url("logo.svg")}">'
    )
    app.layout = lambda: frame(signed_in=can_sign_out())
    router.register_callbacks(app)
    add_routes(app.server)
    protect(app.server, script_hashes=app.csp_hashes())
    return app


def main() -> None:
    from macau_explorer.cli import run

    run()


if __name__ == "__main__":
    main()
