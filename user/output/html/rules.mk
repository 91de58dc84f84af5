# Turns the pages' scripts and style sheet into C headers.

$(BUILD)/embedded/%.h: user/output/html/% user/output/html/embed
	$(Q)mkdir -p $(@D)
	$(Q)user/output/html/embed $< >$@

$(BUILD)/user/output/html/page.o $(BUILD)/sanitized/user/output/html/page.o \
tidy/user/output/html/page.c: $(BUILD)/embedded/page.css.h $(BUILD)/embedded/page.js.h

$(BUILD)/user/output/html/flame.o $(BUILD)/sanitized/user/output/html/flame.o \
tidy/user/output/html/flame.c: $(BUILD)/embedded/flame.js.h
