<!-- A Panda holds the tool of sponge.xml over a mound: the top of a capsule sunk into the floor. -->
<mujoco model="wipe_curved">
  <include file="wiping.xml"/>

  <worldbody>
    <camera name="video" pos="1.42 -0.98 1.24" xyaxes="0.69 0.724 0 -0.41 0.391 0.824" fovy="37"/>
    <camera name="observation" pos="1 0 0.88" xyaxes="0 1 0 -0.83 0 0.558" fovy="36"/>

    <!-- The environment shrinks the capsule; its size here bounds it for the collision search. -->
    <body name="table" mocap="true" pos="0.5 0 -0.4">
      <geom name="table" type="capsule" size="0.55 0.26" zaxis="0 1 0" rgba="0.93 0.86 0.73 1"
            contype="0"/>
    </body>
    <body name="spots">
      <replicate count="12">
        <geom name="dirt" class="visual" type="cylinder" size="0.016 0.0006" rgba="0.36 0.17 0.06 1"/>
      </replicate>
    </body>
  </worldbody>
</mujoco>
