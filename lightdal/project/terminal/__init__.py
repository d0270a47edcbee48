"""`annotate`: labelling in a terminal, by spans or by the words in doubt."""

import logging
from contextlib import suppress

from prompt_toolkit.application import Application
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.layout import FormattedTextControl, Layout, Window

from lightdal.project.terminal.sitting import Sitting
from lightdal.project.terminal.spans import SpanSitting
from lightdal.project.terminal.words import WordSitting
from lightdal.project.workspace import Workspace

log = logging.getLogger(__name__)
NAMES = {"c-m": "enter", "c-j": "enter", "c-i": "tab", "c-h": "u", "c-d": "q"}


def annotate(space: Workspace, annotator: str | None, *, words: bool) -> None:
    sitting = (WordSitting if words else SpanSitting)(space, annotator)
    try:
        with suppress(EOFError):  # The terminal went away.
            if sitting.offer:
                _application(sitting).run()
    finally:
        with suppress(OSError):
            sitting.leave()
    if not sitting.offer:
        log.info("No sentence is left to label.")
    log.info("Saved %s answers", f"{sitting.saved:,}")


def _application(sitting: Sitting) -> Application[None]:
    keys = KeyBindings()

    def pressed(event: KeyPressEvent) -> None:
        key = event.key_sequence[0].key
        name = key.value if isinstance(key, Keys) else key
        if event.app.is_done:
            return
        try:
            if key in (Keys.ControlC, Keys.SIGINT):
                raise KeyboardInterrupt
            if key == Keys.ControlZ:
                event.app.suspend_to_background()
            elif NAMES.get(name, name) == "q" or not sitting.press(NAMES.get(name, name)):
                event.app.exit()
        except (Exception, KeyboardInterrupt) as error:  # The terminal is restored first.
            event.app.exit(exception=error)

    for key in set(Keys) - {Keys.CPRResponse}:
        keys.add(key, eager=True)(pressed)
    window = Window(FormattedTextControl(sitting.screen, show_cursor=False), wrap_lines=True)
    return Application(Layout(window), key_bindings=keys, full_screen=True)
