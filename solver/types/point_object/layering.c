// The parameters that say what a point object meets, and whether it tells.
#include "solver/types/point_object/point_object.h"

static const tp_parameter rows[] = {
    TP_ROW(NAME, tp_layering, layer, .text = "default", .effect = TP_EFFECT_MATERIAL,
           .help = "The collision layer that all its points are on."),
    TP_ROW(LIST, tp_layering, collides_with, TP_ITEM(NAME), .effect = TP_EFFECT_MATERIAL,
           .help =
               "The layers that it meets, if they agree; all if left out. Particles meet each other only if their own "
               "is listed."),
    TP_ROW(SWITCH, tp_layering, report_contacts, .flags = TP_KEYS, .effect = TP_EFFECT_MATERIAL,
           .help = "Whether it raises a `contact` event when it starts to touch something; each particle for itself."),
};

const tp_table tp_layering_table = TP_TABLE(tp_layering, rows);
