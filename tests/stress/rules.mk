# make stress        the full form; ONLY= and GUESTS= as for the tests, SEED=n repeats a run
# make test-stress   the short form, which `make test` includes

.PHONY: stress test-stress

stress:
	$(Q)$(PACKAGES) install build live guest stress
	+$(Q)$(call build,live-programs)
	$(Q)STRESS_FULL=1 STRESS_SEED=$(or $(SEED),$$$$) $(RUN_TESTS) stress

test-stress:
	$(Q)$(PACKAGES) check live guest stress
	+$(Q)$(call build,live-programs)
	$(Q)STRESS_SEED=$(SEED) $(RUN_TESTS) stress
