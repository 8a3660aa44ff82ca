"""The frame around every page."""

from typing import Any

import dash_mantine_components as dmc
from dash import dcc, html
from dash.development.base_component import Component

from macau_explorer.components.elements import button, labelled
from macau_explorer.components.jobs import job_clock
from macau_explorer.components.pin_dialog import pin_dialog
from macau_explorer.components.views import SHARED_OPTIONS
from macau_explorer.engine import settings

PRODUCT = "Macau Explorer"
_THEME = {
    "primaryColor": "blue",
    "primaryShade": 8,
    "fontFamily": "var(--font)",
    "defaultRadius": "md",
    "respectReducedMotion": True,
}
_STORES = ("address", "window", "redraw", "drawing", "drawn", "jobs-wanted", "jobs-queued", "jobs-unwanted")


def frame(*, signed_in: bool) -> Component:
    sign_out = html.Form(
        html.Button("Sign out", className="button"), method="post", action=f"{settings.url_prefix()}logout"
    )
    logo = html.Img(src=f"{settings.url_prefix()}assets/logo.svg", alt="", width=26, height=26)
    combobox: dict[str, Any] = {
        "role": "combobox", "aria-controls": "suggestions", "aria-expanded": "false", "aria-autocomplete": "list",
    }  # fmt: skip
    search = html.Form(
        [
            dmc.TextInput(
                placeholder="Find a drug, gene, pathway, tissue or line",
                autoComplete="off",
                spellCheck=False,
                inputProps=combobox | {"maxLength": 200},
                **labelled("Search"),
            ),
            html.Div(id="suggestions", role="listbox", **labelled("Suggestions")),
        ],
        role="search",
        id="search",
    )
    top = html.Header(
        [
            html.A("Skip to the content", href="#page", className="skip"),
            html.A([logo, PRODUCT], href="./", className="brand"),
            search,
            html.Div(
                [
                    button("Pin", "pinView"),
                    button("Copy link", "copyLink"),
                    button("Light / dark", "toggleTheme"),
                    sign_out if signed_in else None,
                ],
                className="actions",
            ),
        ],
        className="top",
    )
    main = html.Main(
        [
            html.Div(id="connection", className="notice error", role="status"),
            html.Div(id="heading"),
            html.Div(id="controls", className="controls toolbar"),
            html.Div(id="resets", className="stack tight", role="status"),
            html.Div(id="content"),
        ],
        id="page",
        tabIndex=-1,
    )
    shared: dict[str, Any] = {"data-shared": " ".join(SHARED_OPTIONS)}
    pages = html.Nav(id="navigation", **labelled("Pages"), **shared)
    shell = html.Div([top, pages, main], className="shell")
    toast = html.Div(id="toast", role="status")
    return dmc.MantineProvider(
        [shell, toast, pin_dialog(), job_clock(), *map(dcc.Store, _STORES)],
        theme=_THEME,
        defaultColorScheme="auto",
    )
