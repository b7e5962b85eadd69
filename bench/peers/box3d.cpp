// Box3D at its defaults, with the four substeps that its manual advises.
#include "peer.hpp"

#include <box3d/box3d.h>

constexpr int substeps = 4, cylinder_sides = 16;

static b3Vec3 vector(Point point) { return {point[0], point[1], point[2]}; }
static Point point_of(b3Vec3 vector) { return {vector.x, vector.y, vector.z}; }

static b3Transform transform(const Pose &pose) {
  auto [x, y, z, w] = pose.rotation;
  return {vector(pose.position), {{x, y, z}, w}};
}

// Adds one part to each of the bodies. Only hulls can be placed within a body.
static void add_part(const Part &part, const std::vector<b3BodyId> &bodies) {
  b3ShapeDef shape = b3DefaultShapeDef();
  shape.density = density;
  shape.baseMaterial.friction = friction;
  std::vector<b3Vec3> points;
  for (Point point : part.points) points.push_back(vector(point));
  if (part.kind == "sphere") {
    b3Sphere sphere = {{0, 0, 0}, part.radius};
    for (b3BodyId body : bodies) b3CreateSphereShape(body, &shape, &sphere);
  } else if (part.kind == "capsule") {
    b3Capsule capsule = {{0, -part.length / 2, 0}, {0, part.length / 2, 0}, part.radius};
    for (b3BodyId body : bodies) b3CreateCapsuleShape(body, &shape, &capsule);
  } else if (part.kind == "box") {
    b3BoxHull box =
        b3MakeTransformedBoxHull(part.size[0] / 2, part.size[1] / 2, part.size[2] / 2, transform(part.pose));
    for (b3BodyId body : bodies) b3CreateHullShape(body, &shape, &box.base);
  } else if (part.kind == "surface") {
    std::vector<Triangle> triangles = part.triangles;
    b3MeshDef definition = {};
    definition.vertices = points.data();
    definition.vertexCount = points.size();
    definition.indices = triangles[0].data();
    definition.triangleCount = triangles.size();
    definition.identifyEdges = true;
    b3MeshData *mesh = b3CreateMesh(&definition, nullptr, 0);
    for (b3BodyId body : bodies) b3CreateMeshShape(body, &shape, mesh, {1, 1, 1});
  } else {
    for (b3Vec3 &point : points) point = b3TransformPoint(transform(part.pose), point);
    b3HullData *hull = part.kind == "hull"
                           ? b3CreateHull(points.data(), points.size(), points.size())
                           : b3CreateCylinder(part.length, part.radius, -part.length / 2, cylinder_sides);
    for (b3BodyId body : bodies) b3CreateHullShape(body, &shape, hull);
  }
}

class World {
  b3WorldId world;
  std::vector<b3BodyId> added;

  void add(const Bodies &bodies) {
    b3BodyDef body = b3DefaultBodyDef();
    body.type = bodies.mode == "dynamic" ? b3_dynamicBody : bodies.mode == "static" ? b3_staticBody : b3_kinematicBody;
    body.angularVelocity = vector(bodies.spin);
    std::vector<b3BodyId> own;
    for (const Pose &pose : bodies.poses) {
      body.position = transform(pose).p;
      body.rotation = transform(pose).q;
      added.push_back(own.emplace_back(b3CreateBody(world, &body)));
    }
    for (const Part &part : bodies.parts) add_part(part, own);
  }

  void add(const Joint &joint) {
    b3Transform frame = {vector(joint.position), b3ComputeQuatBetweenUnitVectors({0, 0, 1}, vector(joint.axis))};
    b3SphericalJointDef ball = b3DefaultSphericalJointDef();
    ball.base.bodyIdA = added[joint.a];
    ball.base.bodyIdB = added[joint.b];
    ball.base.localFrameA = b3InvMulTransforms(b3Body_GetTransform(added[joint.a]), frame);
    ball.base.localFrameB = b3InvMulTransforms(b3Body_GetTransform(added[joint.b]), frame);
    ball.enableConeLimit = ball.enableTwistLimit = ball.enableMotor = joint.cone > 0;
    ball.coneAngle = joint.cone;
    ball.lowerTwistAngle = -joint.twist;
    ball.upperTwistAngle = joint.twist;
    ball.maxMotorTorque = joint.friction;
    b3CreateSphericalJoint(world, &ball);
  }

public:
  explicit World(const Scene &scene) {
    b3WorldDef definition = b3DefaultWorldDef();
    definition.gravity = {0, gravity * scene.scale, 0};
    definition.enableSleep = scene.sleep;
    definition.workerCount = scene.threads;
    world = b3CreateWorld(&definition);
    for (const Bodies &bodies : scene.bodies) add(bodies);
    for (const Joint &joint : scene.joints) add(joint);
  }

  void step(float length) { b3World_Step(world, length, substeps); }

  float speed(size_t body) { return b3Length(b3Body_GetLinearVelocity(added[body])); }

  void place(size_t body, const Pose &pose) {
    b3Body_SetTransform(added[body], transform(pose).p, transform(pose).q);
    b3Body_SetLinearVelocity(added[body], {0, 0, 0});
    b3Body_SetAngularVelocity(added[body], {0, 0, 0});
  }

  void print() {
    for (b3BodyId body : added) {
      b3Quat rotation = b3Body_GetRotation(body);
      if (b3Body_GetType(body) == b3_dynamicBody)
        print_element(point_of(b3Body_GetPosition(body)), point_of(rotation.v), rotation.s,
                      point_of(b3Body_GetLinearVelocity(body)));
    }
  }
};

int main() { return measure<World>(); }
