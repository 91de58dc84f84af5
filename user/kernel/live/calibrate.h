/* SPDX-License-Identifier: MIT */
/* Finds the struct pages and the direct map without any kernel symbol. */
#pragma once

#include "machine/machine.h"

/*
 * Completes a geometry whose RAM is known. `calibration->self` must be filled in; the known
 * pages stay mapped, for the proof, until calibration_release(). Errors are logged.
 */
int calibrate(const struct kmem *kmem, struct geometry *geometry, struct calibration *calibration);
void calibration_release(struct calibration *calibration);

/* Nothing pins the anonymous page. Returns whether it has moved, and notes where to. */
bool calibration_follow_anon(struct calibration *calibration);

/* Logs that `what` contradicts the layout, and returns ERR_UNSUPPORTED. */
int calibration_refuse(const char *what);
