"""Import this before any widget, to draw without a screen and to start from factory settings.

Orange makes a changed setting the next widget's default, in memory and in the user's folder.
"""

import os
from tempfile import TemporaryDirectory

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

from orangewidget import settings

_FOLDER = TemporaryDirectory()
settings.set_widget_settings_dir_components(_FOLDER.name, "0")
settings.SettingsHandler.fast_save = settings.SettingsHandler.update_defaults = lambda *_: None
