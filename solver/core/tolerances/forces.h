// Tolerances of fields and fluids, each with its reason.
// A length is a share of a body's size unless it says otherwise.
#pragma once

// Below this share of its volume, what is wet of a body is rounding.
#define TP_LEAST_WETNESS 1e-6f
// The phase, in radians, by which a floating body may bob in a step under one force, and in a substep. Its period is
// then off by at most 1%. The second is less, as a thin body meets the surface as a blow.
#define TP_BOBBING_PER_STEP 0.4f
#define TP_BOBBING_PER_SUBSTEP 0.25f
// Beyond this phase in a substep its bobbing is damped away, which it must be before 2.
#define TP_BOBBING_STEADIED 0.5f
// Bobbing, a steady drag and a field ask for no more substeps or passes a second than this. Faster bobbing, on Earth
// that of a draught under a sixth of a millimetre, is too small to see.
#define TP_FASTEST_FORCING 1000.0f
// A drag may take this share of a body's speed in a substep, which puts its way off by half as much. Braking passes, so
// it may ask for more substeps a second.
#define TP_BRAKING_PER_SUBSTEP 0.04f
#define TP_FASTEST_BRAKING 16000.0f
// The phase by which a body may swing or circle in a field under one force. Its period is then off by under 0.2%.
#define TP_FIELD_PHASE 0.2f
// A drag that is held for a step takes half this share from the force with which a body pulls on its mooring.
#define TP_DRAG_PER_SUBSTEP 0.04f
// What a joint drives, or what rolls, against a drag ends too fast by half of this.
#define TP_JOINED_DRAG_PER_SUBSTEP 0.05f
// Parts that are nearer to each other than twice this share of a body's radius let no fluid through.
#define TP_WATERTIGHT_SHARE 0.003f
// A hollow below this share of a body's own volume is a dimple, and keeps no air.
#define TP_LEAST_HOLLOW_SHARE 0.01f
// A fluid below this density, in kg/m³, is a gas, which open hollows are always full of.
#define TP_LIGHTEST_LIQUID 50.0f
// The flow through a sharp-edged opening, as a share of its area times Torricelli's speed.
#define TP_DISCHARGE_COEFFICIENT 0.6f
// A body is in a hollow if its centre is, or the point this share of the way to its bottom. No fluid reaches it there
// while the second share of the hollow is dry.
#define TP_FOOT_SHARE 0.8f
#define TP_SHELTERING_DRYNESS 0.75f
// A body that takes in more than this share of its hollows in a second stays awake.
#define TP_LEAST_INFLOW_SHARE 1e-3f
