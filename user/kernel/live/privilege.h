/* SPDX-License-Identifier: MIT */
/* Refusals, each in one sentence with the cause and the remedy. */
#pragma once

/* Returns 0, or logs and returns ERR_UNSUPPORTED. Also silences libbpf unless debugging. */
int privilege_check(void);

/* Logs why a BPF object may have failed to load with `err`, and returns the error to pass on. */
int privilege_explain_load_failure(int err);
