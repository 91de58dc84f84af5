/* SPDX-License-Identifier: MIT */
/* The full-screen interface. */
#pragma once

#include "output/style.h"
#include "output/tui/frame.h"
#include "model/view.h"

/*
 * Shows the source's frames until the user or a signal ends it, which is no error. It needs
 * terminal_is_usable(). Errors are logged, and appear once the terminal is restored.
 */
int tui_run(struct frame_source *source, const struct style *style, const struct query *query);
