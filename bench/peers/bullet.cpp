// Bullet at its defaults.
#include "peer.hpp"

#include <BulletSoftBody/btSoftBodyHelpers.h>
#include <BulletSoftBody/btSoftBodyRigidBodyCollisionConfiguration.h>
#include <BulletSoftBody/btSoftRigidDynamicsWorld.h>
#include <LinearMath/btConvexHullComputer.h>
#include <btBulletDynamicsCommon.h>

static btVector3 vector(Point point) { return {point[0], point[1], point[2]}; }

// Bullet multiplies the frictions of a pair.
static const float own_friction = btSqrt(friction);

static btTransform transform(const Pose &pose) {
  auto [x, y, z, w] = pose.rotation;
  return btTransform({x, y, z, w}, vector(pose.position));
}

static btCollisionShape *make_shape(const Part &part) {
  if (part.kind == "sphere") return new btSphereShape(part.radius);
  if (part.kind == "box") return new btBoxShape(vector(part.size) / 2);
  if (part.kind == "capsule") return new btCapsuleShape(part.radius, part.length);
  if (part.kind == "cylinder") return new btCylinderShape({part.radius, part.length / 2, part.radius});
  if (part.kind == "hull") return new btConvexHullShape(part.points[0].data(), part.points.size(), sizeof(Point));
  auto *mesh = new btTriangleMesh;
  for (auto [a, b, c] : part.triangles)
    mesh->addTriangle(vector(part.points[a]), vector(part.points[b]), vector(part.points[c]));
  return new btBvhTriangleMeshShape(mesh, true);
}

static btCollisionShape *make_shape(const std::vector<Part> &parts) {
  if (parts.size() == 1) return make_shape(parts[0]);
  auto *compound = new btCompoundShape;
  for (const Part &part : parts) compound->addChildShape(transform(part.pose), make_shape(part));
  return compound;
}

static float hull_volume(const std::vector<Point> &points) {
  btConvexHullComputer hull;
  hull.compute(points[0].data(), sizeof(Point), points.size(), 0, 0);
  float sum = 0;
  for (int i = 0; i < hull.faces.size(); i++) {
    const auto *first = &hull.edges[hull.faces[i]];
    for (auto *edge = first->getNextEdgeOfFace(); edge != first; edge = edge->getNextEdgeOfFace())
      sum += hull.vertices[first->getSourceVertex()].triple(hull.vertices[edge->getSourceVertex()],
                                                            hull.vertices[edge->getTargetVertex()]);
  }
  return btFabs(sum) / 6;
}

static float volume(const Part &part) {
  float radius = part.radius;
  if (part.kind == "box") return part.size[0] * part.size[1] * part.size[2];
  if (part.kind == "hull") return hull_volume(part.points);
  if (part.kind == "cylinder") return SIMD_PI * radius * radius * part.length;
  return SIMD_PI * radius * radius * (4 * radius / 3 + part.length);
}

class World {
  btSoftBodyRigidBodyCollisionConfiguration configuration;
  btCollisionDispatcher dispatcher{&configuration};
  btDbvtBroadphase broadphase;
  btSequentialImpulseConstraintSolver solver;
  btSoftRigidDynamicsWorld world{&dispatcher, &broadphase, &solver, &configuration};
  std::vector<btRigidBody *> added;
  std::vector<std::pair<btRigidBody *, btVector3>> turning;

  void add(const Bodies &bodies, bool sleep) {
    btCollisionShape *shape = make_shape(bodies.parts);
    bool dynamic = bodies.mode == "dynamic";
    float mass = 0;
    for (const Part &part : bodies.parts) mass += dynamic ? density * volume(part) : 0;
    btVector3 inertia(0, 0, 0);
    if (dynamic) shape->calculateLocalInertia(mass, inertia);
    btRigidBody::btRigidBodyConstructionInfo info(mass, nullptr, shape, inertia);
    info.m_friction = own_friction;
    for (const Pose &pose : bodies.poses) {
      info.m_startWorldTransform = transform(pose);
      btRigidBody *body = added.emplace_back(new btRigidBody(info));
      if (bodies.mode == "animated") {
        body->setCollisionFlags(btCollisionObject::CF_KINEMATIC_OBJECT);
        turning.emplace_back(body, vector(bodies.spin));
      }
      if (bodies.mode != "static" && !sleep) body->setActivationState(DISABLE_DEACTIVATION);
      world.addRigidBody(body);
    }
  }

  // Its cone has no friction.
  void add(const Joint &joint) {
    btRigidBody &a = *added[joint.a], &b = *added[joint.b];
    btTransform frame(shortestArcQuat({1, 0, 0}, vector(joint.axis)), vector(joint.position));
    btTransform on_a = a.getWorldTransform().inverseTimes(frame), on_b = b.getWorldTransform().inverseTimes(frame);
    if (joint.cone == 0)
      return world.addConstraint(new btPoint2PointConstraint(a, b, on_a.getOrigin(), on_b.getOrigin()), true);
    auto *cone = new btConeTwistConstraint(a, b, on_a, on_b);
    cone->setLimit(joint.cone, joint.cone, joint.twist);
    world.addConstraint(cone, true);
  }

  void add(const Cloth &cloth) {
    float half = cloth.size / 2, y = cloth.height;
    world.getWorldInfo().m_gravity = world.getGravity();
    btSoftBody *sheet =
        btSoftBodyHelpers::CreatePatch(world.getWorldInfo(), {-half, y, -half}, {half, y, -half}, {-half, y, half},
                                       {half, y, half}, cloth.side, cloth.side, 1 + 2, true);
    for (int i = 0; i < cloth.side * cloth.side; i++) { // flexion, as links that skip a point
      if (i % cloth.side >= 2) sheet->appendLink(i - 2, i);
      if (i / cloth.side >= 2) sheet->appendLink(i - 2 * cloth.side, i);
    }
    sheet->setTotalMass(cloth.mass);
    sheet->getCollisionShape()->setMargin(0.02f);
    sheet->m_cfg.piterations = cloth_iterations;
    sheet->m_cfg.kDF = own_friction;
    world.addSoftBody(sheet);
  }

public:
  explicit World(const Scene &scene) {
    world.setGravity({0, gravity * scene.scale, 0});
    for (const Bodies &bodies : scene.bodies) add(bodies, scene.sleep);
    for (const Joint &joint : scene.joints) add(joint);
    for (const Cloth &cloth : scene.cloths) add(cloth);
  }

  void step(float length) {
    for (auto [body, spin] : turning) {
      btTransform next;
      btTransformUtil::integrateTransform(body->getWorldTransform(), {0, 0, 0}, spin, length, next);
      body->setWorldTransform(next);
    }
    world.stepSimulation(length, 0);
  }

  float speed(size_t body) { return added[body]->getLinearVelocity().length(); }

  void place(size_t body, const Pose &pose) {
    added[body]->setLinearVelocity({0, 0, 0});
    added[body]->setAngularVelocity({0, 0, 0});
    added[body]->setCenterOfMassTransform(transform(pose));
  }

  void print() {
    for (btRigidBody *body : added) {
      btQuaternion rotation = body->getOrientation();
      if (!body->isStaticOrKinematicObject())
        print_element(body->getCenterOfMassPosition(), {rotation.x(), rotation.y(), rotation.z()}, rotation.w(),
                      body->getLinearVelocity());
    }
    for (int i = 0; i < world.getSoftBodyArray().size(); i++) {
      const auto &nodes = world.getSoftBodyArray()[i]->m_nodes;
      for (int j = 0; j < nodes.size(); j++) print_element(nodes[j].m_x, {0, 0, 0}, 1, nodes[j].m_v);
    }
  }
};

int main() { return measure<World>(); }
