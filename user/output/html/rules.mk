# Turns the pages' scripts and style sheet into C headers.

$(BUILD)/embedded/%.h: user/output/html/% user/output/html/embed
	$(Q)mkdir -p $(@D)
	$(Q)user/output/html/embed $< >$@

# One script, so that the policy needs one hash. The last part uses the others.
$(BUILD)/embedded/page.js.h: $(patsubst %,user/output/html/script/%.js, \
		elements table timeline treemap start) user/output/html/embed
	$(Q)mkdir -p $(@D)
	$(Q)cat $(filter %.js,$^) >$(@D)/page.js
	$(Q)user/output/html/embed $(@D)/page.js >$@

$(BUILD)/user/output/html/page.o $(BUILD)/sanitized/user/output/html/page.o \
tidy/user/output/html/page.c: $(BUILD)/embedded/page.css.h $(BUILD)/embedded/page.js.h

$(BUILD)/user/output/html/flame.o $(BUILD)/sanitized/user/output/html/flame.o \
tidy/user/output/html/flame.c: $(BUILD)/embedded/flame.js.h
