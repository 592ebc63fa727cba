#include "common/connector/refs.h"

#include "common/connector/template.h"

const struct section ref_section = {
    "a ref",
    sizeof(struct ref),
    (const struct option[]){
        {OPTION("to", TEXT, struct ref, to_name), .required = true, .help = "The datatype whose id the field holds"},
        {OPTION("by", PATH, struct ref, by), .required = true, .help = "The field that names such a record"},
        {OPTION("parent", PATH, struct ref, parent), .help = "The field with the id of its parent, in a hierarchy"},
        {OPTION("create", BOOLEAN, struct ref, create), .help = "Make a record that is not found"},
        {OPTION("many", BOOLEAN, struct ref, many), .help = "The field is an array of ids"},
        {OPTION("body", NODE, struct ref, body_node), .help = "More fields for a record that is made"},
        {0},
    },
    NULL,
};

bool ref_is_none(const struct doc *id)
{
    return doc_is_blank(id) || text_is(doc_text(id), "0");
}

static void prepare_ref(struct loader *loader, const struct system *system, struct ref *ref)
{
    struct error error;
    if (!(ref->field = path_parse(&loader->arena, text_of(ref->origin.name), &error)))
        loader_problem(loader, ref->origin.node, "%s", error.message);
    ref->body = template_constant(loader, system, ref->body_node);
    if (ref->body && !doc_is(ref->body, DOC_OBJECT))
        loader_problem(loader, ref->body_node, "\"body\" must be a map of fields");
    if (!ref->to_name)
        return;
    struct nearest nearest = {.wanted = ref->to_name};
    LIST_EACH (datatype, &system->datatypes)
        nearest_offer(&nearest, datatype->origin.name);
    if (!(ref->to = system_datatype(system, text_of(ref->to_name))))
        loader_problem(loader, origin_of(&ref->origin, "to"),
                       "a ref reaches only datatypes of this connector, which has no \"%s\"%s", ref->to_name,
                       nearest_advice(&nearest, &loader->arena));
}

void refs_prepare(struct loader *loader, const struct system *system, struct datatype *datatype)
{
    LIST_EACH (ref, &datatype->refs)
        prepare_ref(loader, system, ref);
}
