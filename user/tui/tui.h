/* SPDX-License-Identifier: MIT */
/* The full-screen interface. */
#pragma once

#include "output/format/style.h"
#include "tui/frame.h"
#include "analysis/view.h"

/*
 * Shows the source's frames until the user or a signal ends it, which is no error. It needs
 * terminal_is_usable(). Errors are logged, and appear once the terminal is restored.
 */
int tui_run(struct frame_source *source, const struct style *style, const struct query *query);
