<!-- A Panda holds the tool of sponge.xml over a table that tilts about its centre. -->
<mujoco model="wipe">
  <include file="wiping.xml"/>

  <asset>
    <material name="laminate" rgba="0.93 0.86 0.73 1" specular="0.15"/>
    <material name="oak" rgba="0.6 0.42 0.25 1" specular="0.1"/>
  </asset>

  <worldbody>
    <camera name="video" pos="1.3 -0.86 1.36" xyaxes="0.68 0.733 0 -0.462 0.429 0.776" fovy="36"/>
    <camera name="observation" pos="1 0 1" xyaxes="0 1 0 -0.83 0 0.558" fovy="36"/>

    <geom class="visual" type="cylinder" fromto="0.5 0 0 0.5 0 0.015" size="0.11" material="seam"/>
    <geom class="visual" type="cylinder" fromto="0.5 0 0 0.5 0 0.18" size="0.022" material="steel"/>

    <body name="table" mocap="true" pos="0.5 0 0.26">
      <geom name="table" type="box" pos="0 0 -0.02" size="0.25 0.31 0.02" material="laminate"
            contype="0"/>
      <geom class="visual" type="box" pos="0 0 -0.023" size="0.26 0.32 0.019" material="oak"/>
      <geom class="visual" type="cylinder" fromto="0 0 -0.03 0 0 -0.115" size="0.034"
            material="seam"/>
      <!-- The environment places, shrinks and hides these for each picture. -->
      <replicate count="12">
        <geom name="dirt" class="visual" type="cylinder" size="0.016 0.0006" rgba="0.36 0.17 0.06 1"/>
      </replicate>
    </body>
  </worldbody>
</mujoco>
