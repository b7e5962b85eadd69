// The solver's tolerances, each with its reason. A length is a share of a body's size unless it says otherwise.
#pragma once

// ---- Geometry and collision

// ---- Rigid bodies and contacts

// ---- Islands and their time steps

// ---- Joints

// ---- Points

// ---- Glue, forces and direction
