#include "solver/types/particles/particles.h"

static const tp_parameter place_rows[] = {
    TP_ROW(VARIANT, struct tp_particle_place, shape, .table = &tp_shape_table, .flags = TP_OPTIONAL,
           .help = "Scatters their centres in this shape; a 1 m box if nothing else is given."),
    TP_ROW(CHOICE, struct tp_particle_place, on, TP_CHOICES("volume", "surface"),
           .help = "Whether they fill the shape or cover it."),
    TP_ROW(LIST, struct tp_particle_place, positions, TP_ITEM(REAL, .width = 3, TP_RANGE(-1e6, 1e6)), .unit = "m",
           .help = "Lists their centres, in the object's own space."),
    TP_ROW(REFERENCE, struct tp_particle_place, from,
           .help = "Copies another particles object as it stands, moved by this one's pose and scale."),
};

static const tp_parameter support_rows[] = {
    TP_ROW(REAL, struct tp_particle_support, direction, .width = 3, .initial = {0, -1, 0}, TP_RANGE(-1e6, 1e6),
           .flags = TP_DIRECTION, .effect = TP_EFFECT_SUPPORT,
           .help = "From a particle toward its best parent, in the object's axes."),
    TP_ROW(REAL, struct tp_particle_support, reach, TP_RANGE(0, 1e6), .flags = TP_OPTIONAL | TP_ABOVE_MINIMUM,
           .effect = TP_EFFECT_SUPPORT, .unit = "m",
           .help = "The farthest that a parent's centre may be; four radii if left out."),
    TP_ROW(CHOICE, struct tp_particle_support, choice, TP_CHOICES("best", "random"), .effect = TP_EFFECT_SUPPORT,
           .help = "Which of its candidates becomes a particle's parent."),
    TP_ROW(LIST, struct tp_particle_support, roots, TP_ITEM(INTEGER, TP_RANGE(0, UINT32_MAX)),
           .effect = TP_EFFECT_SUPPORT,
           .help = "The particles that need no parent, besides those that touch a collider."),
    TP_ROW(REAL, struct tp_particle_support, detach_rate, TP_RANGE(0, 1e6), .flags = TP_KEYS,
           .effect = TP_EFFECT_MATERIAL, .unit = "1/s",
           .help = "The rate at which each supported particle comes loose by chance."),
    TP_ROW(REAL, struct tp_particle_support, blend_time, .initial = {0.1}, TP_RANGE(0, 1e6), .flags = TP_KEYS,
           .effect = TP_EFFECT_MATERIAL, .unit = "s",
           .help = "How long gravity and fields take to get their full hold on a particle that has come loose."),
};

static const tp_parameter rows[] = {
    TP_COMMON_ROW,
    TP_ROW(INTEGER, tp_particles_parameters, count, TP_RANGE(1, UINT32_MAX), .flags = TP_OPTIONAL,
           .effect = TP_EFFECT_MODEL, .help = "How many are scattered; 500 if left out. A list or a copy has its own."),
    TP_ROW(REAL, tp_particles_parameters, radius, .initial = {0.05}, TP_RANGE(1e-4, 1e4), .effect = TP_EFFECT_MODEL,
           .unit = "m", .help = "Of each particle. The object's scale leaves it alone."),
    TP_ROW(REAL, tp_particles_parameters, mass, TP_RANGE(1e-12, 1e15), .flags = TP_KEYS | TP_OPTIONAL,
           .effect = TP_EFFECT_MASS, .unit = "kg", .help = "Of each particle; as dense as water if left out."),
    TP_ROW(GROUP, tp_particles_parameters, place,
           .table = &(const tp_table)TP_TABLE(struct tp_particle_place, place_rows), .effect = TP_EFFECT_MODEL,
           .help = "Where they start: one of `shape`, `positions` and `from`."),
    TP_ROW(REAL, tp_particles_parameters, max_distance, TP_RANGE(0, 1e9), .flags = TP_OPTIONAL,
           .effect = TP_EFFECT_MODEL, .unit = "m",
           .help = "Those that are placed farther than this from the object's position are `out`."),
    TP_ROW(GROUP, tp_particles_parameters, support,
           .table = &(const tp_table)TP_TABLE(struct tp_particle_support, support_rows), .flags = TP_OPTIONAL,
           .effect = TP_EFFECT_MATERIAL,
           .help = "Links them into a structure that stands frozen until parts come loose."),
    TP_ROW(REAL, tp_particles_parameters, friction, .initial = {0.5}, TP_RANGE(0, 1e3), .flags = TP_KEYS,
           .effect = TP_EFFECT_MATERIAL, .help = "The force against sliding, as a share of the load."),
    TP_LAYERING_ROW(tp_particles_parameters),
    TP_DIRECTION_ROW(tp_particles_parameters),
};

const tp_table tp_particles_table = TP_TABLE(tp_particles_parameters, rows);
