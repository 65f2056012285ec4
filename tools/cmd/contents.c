/* Manifests and packages, as text and as JSON. */
#include "tools/cmd/contents.h"

#include "loader/unit/listing.h"

static void contents_needs(const Manifest *manifest, const char *label, Text *out)
{
    for (uint32_t i = 0; i < manifest->needs.count; i++) {
        const ScopeNeed *need = &manifest->needs.items[i];
        text_format(out, "%-10s %.*s " VERSION_FORMAT ", with ", label, STR_ARG(need->name),
                    VERSION_ARG(need->version));
        rights_describe(need->may, out);
        text_byte(out, '\n');
    }
}

void contents_text(const Root *root, const Packages *packages, Text *out)
{
    const Manifest *manifest = &root->manifest;
    if (manifest->package.size)
        text_format(out, "package    %s " VERSION_FORMAT "\n", manifest->package.bytes,
                    VERSION_ARG(manifest->version));
    contents_needs(manifest, "needs", out);
    for (uint32_t i = 0; i < packages->scopes.count; i++) {
        const Scope *scope = packages->scopes.items[i];
        if (!scope->root)
            continue;
        text_add(out, STR("holds      "));
        scope_describe(scope, out);
        text_byte(out, '\n');
        contents_needs(&scope->root->manifest, "  needs", out);
    }
}

static void contents_json_need(const ScopeNeed *need, Text *out)
{
    text_format(out, "{\"name\": \"%.*s\", \"version\": \"" VERSION_FORMAT "\", \"may\": [",
                STR_ARG(need->name), VERSION_ARG(need->version));
    for (unsigned position = 0, shown = 0; position < RIGHT_COUNT; position++)
        if (need->may >> position & 1)
            text_format(out, "%s\"%s\"", shown++ ? ", " : "", rights_name(position));
    text_add(out, STR("]}"));
}

static void contents_json_source(const ManifestSource *source, Text *out)
{
    text_format(out, "{\"name\": \"%s\", \"major\": %u, \"key\": ", source->name.bytes,
                (unsigned)source->major);
    listing_json_string(str_equal(source->key, STR("-")) ? STR("") : source->key, out);
    text_add(out, STR(", \"location\": "));
    listing_json_string(source->location, out);
    text_byte(out, '}');
}

static void contents_json_manifest(const Manifest *manifest, const char *name_key, Text *out)
{
    if (manifest->package.size)
        text_format(out, "\"%s\": \"%s\", \"version\": \"" VERSION_FORMAT "\", ", name_key,
                    manifest->package.bytes, VERSION_ARG(manifest->version));
    text_add(out, STR("\"needs\": ["));
    for (uint32_t i = 0; i < manifest->needs.count; i++) {
        text_add(out, i ? STR(", ") : STR(""));
        contents_json_need(&manifest->needs.items[i], out);
    }
    text_add(out, STR("], \"from\": ["));
    for (uint32_t i = 0; i < manifest->sources.count; i++) {
        text_add(out, i ? STR(", ") : STR(""));
        contents_json_source(&manifest->sources.items[i], out);
    }
    text_byte(out, ']');
}

void contents_json(const Root *root, const Packages *packages, Text *out)
{
    if (!root->manifest.package.size && !root->manifest.needs.count)
        return;
    text_add(out, STR(", "));
    contents_json_manifest(&root->manifest, "package", out);
    text_add(out, STR(", \"packages\": ["));
    for (uint32_t i = 0, shown = 0; i < packages->scopes.count; i++) {
        const Root *held = packages->scopes.items[i]->root;
        if (!held)
            continue;
        text_add(out, shown++ ? STR(", {") : STR("{"));
        contents_json_manifest(&held->manifest, "name", out);
        text_byte(out, '}');
    }
    text_byte(out, ']');
}
