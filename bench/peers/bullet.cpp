// Bullet at its defaults.
#include "peer.hpp"

#include <BulletSoftBody/btSoftBodyHelpers.h>
#include <BulletSoftBody/btSoftBodyRigidBodyCollisionConfiguration.h>
#include <BulletSoftBody/btSoftRigidDynamicsWorld.h>
#include <btBulletDynamicsCommon.h>

static btVector3 vector(Point point) { return {point[0], point[1], point[2]}; }

// Bullet multiplies the frictions of a pair.
static const float own_friction = btSqrt(friction);

static btCollisionShape *make_shape(const Bodies &bodies) {
  if (bodies.kind == "sphere") return new btSphereShape(bodies.radius);
  if (bodies.kind == "box") return new btBoxShape(vector(bodies.size) / 2);
  if (bodies.kind == "capsule") return new btCapsuleShape(bodies.radius, bodies.length);
  if (bodies.kind == "cylinder") return new btCylinderShape({bodies.radius, bodies.length / 2, bodies.radius});
  if (bodies.kind == "hull") return new btConvexHullShape(bodies.points[0].data(), bodies.points.size(), sizeof(Point));
  auto *mesh = new btTriangleMesh;
  for (auto [a, b, c] : bodies.triangles)
    mesh->addTriangle(vector(bodies.points[a]), vector(bodies.points[b]), vector(bodies.points[c]));
  return new btBvhTriangleMeshShape(mesh, true);
}

static float volume(const Bodies &bodies) {
  float radius = bodies.radius;
  if (bodies.kind == "box") return bodies.size[0] * bodies.size[1] * bodies.size[2];
  if (bodies.kind == "hull") return 2.536f * btPow(vector(bodies.points[0]).length(), 3); // an icosahedron's
  if (bodies.kind == "cylinder") return SIMD_PI * radius * radius * bodies.length;
  return SIMD_PI * radius * radius * (4 * radius / 3 + bodies.length);
}

class World {
  btSoftBodyRigidBodyCollisionConfiguration configuration;
  btCollisionDispatcher dispatcher{&configuration};
  btDbvtBroadphase broadphase;
  btSequentialImpulseConstraintSolver solver;
  btSoftRigidDynamicsWorld world{&dispatcher, &broadphase, &solver, &configuration};
  std::vector<btRigidBody *> added;

  void add(const Bodies &bodies, bool sleep) {
    btCollisionShape *shape = make_shape(bodies);
    float mass = bodies.dynamic ? density * volume(bodies) : 0;
    btVector3 inertia(0, 0, 0);
    if (bodies.dynamic) shape->calculateLocalInertia(mass, inertia);
    btRigidBody::btRigidBodyConstructionInfo info(mass, nullptr, shape, inertia);
    info.m_friction = own_friction;
    for (Point position : bodies.positions) {
      info.m_startWorldTransform.setOrigin(vector(position));
      btRigidBody *body = added.emplace_back(new btRigidBody(info));
      if (bodies.dynamic && !sleep) body->setActivationState(DISABLE_DEACTIVATION);
      world.addRigidBody(body);
    }
  }

  void add(const Joint &joint) {
    btRigidBody &a = *added[joint.a], &b = *added[joint.b];
    btVector3 pivot = vector(joint.position);
    world.addConstraint(
        new btPoint2PointConstraint(a, b, pivot - a.getCenterOfMassPosition(), pivot - b.getCenterOfMassPosition()),
        true);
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

  void step(float length) { world.stepSimulation(length, 0); }

  void print() {
    for (btRigidBody *body : added) {
      btQuaternion rotation = body->getOrientation();
      if (!body->isStaticObject())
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
