#include "common/model/misfit.h"

#include "common/base/buffer.h"

enum { LONGEST_KEY = 80, ROOM_FOR_CALLERS = 200 };

static const char more[] = "; and more";

static void write_place(struct buffer *out, const struct place *place)
{
    if (place->above)
        write_place(out, place->above);
    if (place->position)
        buffer_format(out, "[%zu]", place->position);
    else
        buffer_format(out, "%s%.*s", place->above ? "." : "", TEXT_ARGUMENTS(text_shorten(place->key, LONGEST_KEY)));
}

void misfit_add(struct misfits *misfits, const struct place *place, const char *cause)
{
    const char *earlier = misfits->count++ && misfits->error ? misfits->error->message : "";
    if (!misfits->error || text_ends_with(text_of(earlier), more))
        return;
    struct buffer all = {0};
    buffer_format(&all, "%s%s", earlier, *earlier ? "; " : "");
    if (place)
        write_place(&all, place);
    buffer_format(&all, "%s%s", place ? ": " : "", cause);
    struct text fitting = text_shorten(buffer_text(&all), sizeof misfits->error->message - ROOM_FOR_CALLERS);
    if (fitting.length < all.length && *earlier)
        fitting.length = strlen(earlier);
    error_format(misfits->error, "%.*s%s", TEXT_ARGUMENTS(fitting), fitting.length < all.length ? more : "");
    buffer_free(&all);
}
